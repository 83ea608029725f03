#pragma once

#include <algorithm>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace clweave::plan {

/// Counts a runtime's devices from 0.
using DeviceId = std::uint32_t;
/// A lane runs its tasks one after another.
using LaneId = std::uint32_t;
inline constexpr std::size_t kMostLanes = 512;
using LaneSet = std::bitset<kMostLanes>;
/// A task's place on its lane, counted from 1.
using Sequence = std::uint64_t;

/// Names an issued task. With sequence 0 it names none, and counts as finished.
struct Stamp {
  LaneId lane = 0;
  Sequence sequence = 0;
  friend bool operator==(Stamp, Stamp) = default;
};

/// A set of tasks to follow, reduced to the latest on each lane.
class Frontier {
 public:
  void add(Stamp stamp) {
    for (Stamp& known : stamps_) {
      if (known.lane == stamp.lane) {
        known.sequence = std::max(known.sequence, stamp.sequence);
        return;
      }
    }
    stamps_.push_back(stamp);
  }

  /// 0 if the lane has none.
  [[nodiscard]] Sequence on(LaneId lane) const {
    for (const Stamp known : stamps_) {
      if (known.lane == lane) return known.sequence;
    }
    return 0;
  }

  template <class Holds>
  void erase_if(Holds holds) {
    std::erase_if(stamps_, holds);
  }
  void reserve(std::size_t lanes) { stamps_.reserve(lanes); }
  void reset_to(Stamp stamp) { stamps_.assign(1, stamp); }
  void clear() { stamps_.clear(); }
  [[nodiscard]] auto begin() const { return stamps_.begin(); }
  [[nodiscard]] auto end() const { return stamps_.end(); }

 private:
  std::vector<Stamp> stamps_;
};

}  // namespace clweave::plan
