#pragma once

#include <algorithm>
#include <deque>
#include <memory_resource>
#include <vector>

#include "runtime/plan/demand.h"
#include "runtime/plan/stamp.h"

namespace clweave::plan {

/// A point on a lane, and all that has finished by then.
struct Point {
  explicit Point(std::pmr::memory_resource* memory) : clock(memory) {}

  Sequence sequence = 0;
  /// The latest task up to here that is heavy, or that waits for a heavy one.
  Sequence last_heavy = 0;
  /// When it is expected to be reached, counting heavy tasks only. Comparable between lanes.
  Duration time{};
  /// A vector clock: by lane, the latest task that precedes this point. Missing entries are 0.
  std::pmr::vector<Sequence> clock;

  [[nodiscard]] Sequence seen_on(LaneId other) const {
    return other < clock.size() ? clock[other] : 0;
  }
};

/// A point that has an event.
struct Signal {
  Point point;
  /// Made only in case another lane would need it.
  bool is_speculative = false;
};

/// The planner's view of one lane.
struct Lane {
  Lane(std::pmr::memory_resource* memory, DeviceId device, bool for_transfers)
      : tail(memory), signals(memory), is_for_transfers(for_transfers), device(device) {}

  /// The earliest point at or after an unfinished task that another lane can wait for. Without a
  /// signal that is the tail, by means of a marker.
  [[nodiscard]] const Point& point_after(Sequence sequence) const {
    const Signal* signal = signal_after(sequence);
    return signal != nullptr ? signal->point : tail;
  }

  [[nodiscard]] const Signal* signal_after(Sequence sequence) const {
    if (sequence > last_signal) return nullptr;
    return &*std::partition_point(signals.begin(), signals.end(), [&](const Signal& signal) {
      return signal.point.sequence < sequence;
    });
  }

  [[nodiscard]] bool tail_needs_marker() const { return last_signal < tail.sequence; }

  Point tail;
  Sequence finished = 0;
  Sequence last_signal = 0;
  /// The task of this lane that the tail depends on, or 0.
  Sequence tail_follows = 0;
  /// The latest task that came here because no lane was free.
  Sequence last_crowded = 0;
  /// The unfinished ones, in order.
  std::pmr::deque<Signal> signals;
  /// Counts tasks of all lanes, to tell which lane was used last.
  std::uint64_t last_used = 0;
  /// The last signal that the host is sure to see.
  Sequence last_watched = 0;
  /// If the tasks between the last two signals are all light, how many they are.
  unsigned light_run = 0;
  bool tail_is_timed = false;
  bool is_for_transfers;
  DeviceId device;
};

}  // namespace clweave::plan
