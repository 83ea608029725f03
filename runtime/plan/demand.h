#pragma once

#include <chrono>
#include <optional>

#include "runtime/plan/stamp.h"

namespace clweave::plan {

using Duration = std::chrono::nanoseconds;

/// A task shorter than this is "light": moving it to another lane costs more, in events and waits,
/// than it can gain. Measured on NVIDIA and on PoCL, the two break even at about the same length.
inline constexpr Duration kLightBelow = std::chrono::microseconds(10);

/// What the planner needs to know about a task.
struct Demand {
  /// The dependencies and the home are on this device.
  DeviceId device = 0;
  Frontier dependencies;
  /// The dependency that was submitted last, finished or not. Chains stay on its lane.
  std::optional<LaneId> home;
  Duration cost{};
  bool is_transfer = false;
  /// It only reads what an earlier task wrote, so it may be the first of several readers.
  bool may_have_siblings = false;
  /// The host wants to hear when exactly this task ends.
  bool is_watched = false;
  /// It runs on a profiling queue beside the lane's own, so events must keep the lane's order.
  bool is_timed = false;
  /// The same, whether or not the planner has a use for the time.
  bool must_be_timed = false;
  /// A recording knows the task's successors, so there is nothing to guess.
  bool is_foreseen = false;
  /// One of them will be on another lane.
  bool is_awaited = false;
  /// Lanes that a recording keeps for the next tasks of their chains. May be null.
  const LaneSet* reserved = nullptr;

  /// Starts afresh, but keeps the memory.
  void reset() {
    dependencies.clear();
    home.reset();
    is_transfer = may_have_siblings = is_watched = is_timed = false;
  }
  /// Apart, so that eager launches need not pay for it.
  void forget_guidance() {
    must_be_timed = is_foreseen = is_awaited = false;
    reserved = nullptr;
  }

  [[nodiscard]] bool is_light() const { return cost < kLightBelow; }
};

}  // namespace clweave::plan
