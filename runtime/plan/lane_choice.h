#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "runtime/plan/demand.h"
#include "runtime/plan/lane.h"

namespace clweave::plan {

/// For each device.
struct LaneLimits {
  [[nodiscard]] std::size_t in_all() const { return devices * (compute + transfer); }

  std::size_t compute = 1;
  /// Heavy transfers run on these, and kernels never do. With none, they share the others.
  std::size_t transfer = 0;
  std::size_t devices = 1;
};

struct LaneChoice {
  /// One past the last lane means a new one.
  LaneId lane = 0;
  bool is_for_transfers = false;
  /// No lane was free, so the task queues behind work that it does not depend on.
  bool is_crowded = false;
};

inline bool suits(const Lane& lane, LaneLimits limits, const Demand& demand) {
  if (!demand.is_transfer) return !lane.is_for_transfers;
  return lane.is_for_transfers || demand.is_light() || limits.transfer == 0;
}

/// A light task may pass over a reserved lane, as it holds up nobody.
inline bool is_reserved(const Demand& demand, LaneId lane) {
  return demand.reserved != nullptr && !demand.is_light() && (*demand.reserved)[lane];
}

/// Whether a task that follows everything up to `reached` anyway would start on the lane at once.
/// Light tasks in between take no time worth a wait. A heavy task still keeps off them, as it would
/// hold up their successors.
inline bool is_clear(const Lane& lane, Sequence reached, bool is_light) {
  return std::max(reached, lane.finished) >= (is_light ? lane.tail.last_heavy : lane.tail.sequence);
}

inline bool needs_no_wait_at_home(std::span<const Lane> lanes, const Demand& demand) {
  for (const Stamp dependency : demand.dependencies) {
    if (dependency.lane != *demand.home && dependency.sequence > lanes[dependency.lane].finished &&
        dependency.sequence > lanes[*demand.home].tail.seen_on(dependency.lane)) {
      return false;
    }
  }
  return true;
}

/// The usual case, seen without looking at every lane: the task can go on at home at once.
inline bool continues_chain(std::span<const Lane> lanes, LaneLimits limits, const Demand& demand) {
  if (!demand.home || is_reserved(demand, *demand.home)) return false;
  const Lane& home = lanes[*demand.home];
  return is_clear(home, demand.dependencies.on(*demand.home), demand.is_light()) &&
         suits(home, limits, demand) && needs_no_wait_at_home(lanes, demand);
}

/// Picks the lane on which a task starts soonest, for the fewest waits.
LaneChoice survey_lanes(std::span<const Lane> lanes, LaneLimits limits, const Demand& demand);

}  // namespace clweave::plan
