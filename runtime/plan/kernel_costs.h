#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "runtime/plan/demand.h"

namespace clweave::plan {

/// How much work a launch may be: the summed bit widths of its item count and integer arguments.
/// A loop counter changes it rarely, and a larger size or round count changes it at once.
using Magnitude = std::uint8_t;

/// The reasons to time a kernel now.
struct SamplingClimate {
  /// Tasks have lately waited across lanes or found none free, so costs decide something.
  bool lanes_are_contended = false;
  /// How often a run of light tasks has taken far too long.
  std::uint32_t surprises = 0;
};

/// The running time of one kernel, learnt from a few timed launches. Timing a launch costs events,
/// so chains that never meet are never timed.
class KernelCosts {
 public:
  struct Estimate {
    Duration cost;
    bool wants_sample;
  };

  /// Call once for each launch.
  Estimate estimate(Magnitude magnitude, SamplingClimate climate) {
    Entry& entry = entries_[magnitude];
    if (climate.lanes_are_contended || entry.cost == Duration::zero() ||
        entry.surprises_seen != climate.surprises) [[unlikely]] {
      review(magnitude, climate);
    }
    return {entry.cost, entry.samples_owed != 0};
  }
  /// Nothing until a launch of this magnitude has been timed.
  [[nodiscard]] std::optional<Duration> measured(Magnitude magnitude) const {
    const Duration usual = entries_[magnitude].usual;
    return usual != Duration::zero() ? std::optional(usual) : std::nullopt;
  }
  /// A launch is being timed, whether or not it wanted to be.
  void expect_sample(Magnitude magnitude);
  void add_sample(Magnitude magnitude, Duration measured);

 private:
  struct Entry {
    Duration cost{};   // Zero until first launched.
    Duration usual{};  // Rises slowly, so that one disturbed launch moves no data.
    std::uint32_t surprises_seen = 0;
    std::uint8_t contended_launches = 0;  // Wraps, and each wrap starts a round of samples.
    std::uint8_t samples_owed = 0;
    bool awaits_first_sample = false;
  };

  void review(Magnitude magnitude, SamplingClimate climate);
  static void start_round(Entry& entry);
  [[nodiscard]] Duration guess(Magnitude magnitude) const;

  std::array<Entry, 256> entries_{};
};

}  // namespace clweave::plan
