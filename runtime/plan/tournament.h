#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/plan/demand.h"

namespace clweave::plan {

/// Finds the fastest of several schedules with the same results, by timing some of the replays
/// that a program makes anyway. The first schedule is the one without bundles.
class Tournament {
 public:
  /// By schedule, how many launches it takes.
  explicit Tournament(const std::vector<std::size_t>& launches);

  /// The fastest so far.
  [[nodiscard]] std::size_t leader() const { return leader_; }
  /// Call once for each replay while no timing is under way. The schedule to run and time, if any.
  std::optional<std::size_t> next_trial();
  void report(std::size_t schedule, Duration time);

  /// The leader no longer takes the time that it won with, so costs are to be measured again.
  [[nodiscard]] bool is_outdated() const { return surprises_ >= 2; }
  [[nodiscard]] bool is_decided() const { return !wanted_trial(); }

 private:
  struct Entry {
    std::size_t launches;
    Duration best = Duration::max();
    unsigned samples = 0;
  };

  [[nodiscard]] static Duration score(const Entry& entry);
  [[nodiscard]] std::optional<std::size_t> wanted_trial() const;

  std::vector<Entry> entries_;
  std::size_t leader_ = 0;
  std::uint64_t replays_since_trial_ = 0;
  unsigned surprises_ = 0;
};

}  // namespace clweave::plan
