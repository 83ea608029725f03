// Which device runs a launch, and when to decide that.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>

#include "runtime/plan/demand.h"

namespace clweave::plan {

/// A launch shorter than this follows its data, and counts for nothing in a device's load.
inline constexpr Duration kWeighedFrom = std::chrono::microseconds(50);

/// The launches that one device has been given and has not finished.
class Load {
 public:
  void add(std::uint64_t task, Duration weight) {
    entries_.push_back({task, weight});
    total_ += weight;
  }
  /// With sequence 0 if the task was dropped.
  void note_issue(std::uint64_t task, Stamp stamp);
  /// Returns whether any had finished.
  template <class IsFinished>
  bool retire(IsFinished is_finished) {
    return 0 != std::erase_if(entries_, [&](const Entry& entry) {
             const bool is_over =
                 entry.stamp && (entry.stamp->sequence == 0 || is_finished(*entry.stamp));
             if (is_over) total_ -= entry.weight;
             return is_over;
           });
  }

  [[nodiscard]] Duration total() const { return total_; }
  [[nodiscard]] std::size_t count() const { return entries_.size(); }
  /// How much of it lies before the end of these tasks.
  [[nodiscard]] Duration until(const Frontier& tasks) const;

 private:
  struct Entry {
    std::uint64_t task;
    Duration weight;
    std::optional<Stamp> stamp = std::nullopt;
  };

  std::deque<Entry> entries_;
  Duration total_{};
};

/// What running a launch on one device would mean.
struct Offer {
  DeviceId device;
  const Load* load;
  /// As the device's specification has it. Only ratios count.
  double speed = 1;
  std::optional<Duration> measured = std::nullopt;
  /// What a first launch may cost on top.
  Duration start_up{};
  /// The share of the device that the launch fills.
  double occupancy = 1;
  /// The inputs that it lacks: those on the host, and those that only other devices have.
  std::size_t bytes_from_host = 0;
  std::size_t bytes_from_devices = 0;
};

struct Placement {
  DeviceId device;
  /// To add to its load. Zero for a short launch.
  Duration weight;
  bool fills_device = false;
};

/// Picks the device on which a launch would end first. If that one has work enough, it picks none:
/// the launch should join the `waiting` others, and ask again when more is known.
std::optional<Placement> choose_device(std::span<const Offer> offers, const Frontier& dependencies,
                                       std::size_t waiting);

}  // namespace clweave::plan
