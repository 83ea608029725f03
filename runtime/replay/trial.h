#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/exec/event_pool.h"
#include "runtime/exec/task.h"
#include "runtime/replay/schedule.h"

namespace clweave::replay {

/// The timing of one replay: of the whole, or in a survey of a few launches of each shape. It is
/// over once nobody else has a share in it.
class Trial : public std::enable_shared_from_this<Trial> {
 public:
  /// Without a schedule to time, it is a survey.
  explicit Trial(std::optional<std::size_t> schedule) : schedule(schedule) {}

  std::shared_ptr<exec::Timing> start() { return {shared_from_this(), &start_}; }
  std::shared_ptr<exec::Timing> end() { return {shared_from_this(), &end_}; }
  /// Nothing if the driver did not tell.
  [[nodiscard]] std::optional<plan::Duration> time() const;

  /// Takes note of a unit's launch. Null if it need not be timed.
  std::shared_ptr<exec::Timing> watch(plan::Node unit, const exec::Launch& launch);
  /// Returns whether a cost rests on one launch alone, which may have been slowed by being the
  /// first.
  bool report(Costs& costs, bool keeps_lower_costs) const;

  const std::optional<std::size_t> schedule;
  enum class State { unsubmitted, submitted, refused };
  std::atomic<State> state = State::unsubmitted;

 private:
  using Samples = std::vector<const exec::Timing*>;
  struct Seen {
    plan::Node unit;
    std::size_t items;
    const Samples* samples;
  };

  exec::Timing start_;
  exec::Timing end_;
  std::deque<exec::Timing> timings_;
  std::map<std::pair<const exec::KernelRecord*, plan::Magnitude>, Samples> shapes_;
  std::vector<Seen> seen_;
};

}  // namespace clweave::replay
