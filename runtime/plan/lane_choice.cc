#include "runtime/plan/lane_choice.h"

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

namespace clweave::plan {
namespace {

bool is_unsignalled_fork(const Lane& lane, Sequence dependency) {
  return lane.tail_follows == dependency && lane.last_signal < dependency;
}

// A chain that shares a lane for want of free ones cannot start sooner elsewhere: its marker would
// wait for the whole lane. With a hundred lanes, not surveying them saves a third of a launch.
bool stays_in_crowd(std::span<const Lane> lanes, LaneLimits limits, const Demand& demand) {
  if (!demand.home || demand.is_transfer) return false;
  const Lane& home = lanes[*demand.home];
  const Sequence dependency = demand.dependencies.on(*demand.home);
  return home.last_crowded > home.finished && dependency > home.last_signal &&
         !is_unsignalled_fork(home, dependency) && suits(home, limits, demand) &&
         needs_no_wait_at_home(lanes, demand);
}

// Weighs every lane for one task.
class Survey {
 public:
  Survey(std::span<const Lane> lanes, LaneLimits limits, const Demand& demand)
      : lanes_(lanes), limits_(limits), demand_(demand) {
    for (const Stamp dependency : demand.dependencies) {
      const Lane& lane = lanes[dependency.lane];
      if (dependency.sequence <= lane.finished) continue;
      needs_.push_back({dependency, &lane.point_after(dependency.sequence)});
    }
  }

  struct Result {
    std::optional<LaneId> clear;
    std::optional<LaneId> earliest;
    std::size_t compute_lanes = 0;
    std::size_t transfer_lanes = 0;
  };

  [[nodiscard]] Result run() const {
    Result result;
    ClearRank best_rank{};
    Duration best_start{};
    for (LaneId id = 0; id < lanes_.size(); ++id) {
      const Lane& lane = lanes_[id];
      if (lane.device != demand_.device) continue;
      ++(lane.is_for_transfers ? result.transfer_lanes : result.compute_lanes);
      if (!suits(lane, limits_, demand_)) continue;
      const Prospect prospect = prospect_on(id);
      const auto rank = is_reserved(demand_, id) ? std::nullopt : rank_if_clear(lane, prospect);
      if (rank) {
        if (!result.clear || *rank < best_rank)
          std::tie(result.clear, best_rank) = std::pair(id, *rank);
      } else if (!result.earliest || prospect.start_with_fees < best_start) {
        std::tie(result.earliest, best_start) = std::pair(id, prospect.start_with_fees);
      }
    }
    return result;
  }

 private:
  struct Need {
    Stamp task;
    const Point* point;  // What another lane would wait for.
  };

  // What running on one lane would mean.
  struct Prospect {
    Duration start;
    Duration start_with_fees{};
    Sequence reached = 0;  // The task follows the lane's tasks up to here wherever it runs.
    int waits = 0;
    bool holds_dependency = false;
  };

  using ClearRank = std::tuple<int, bool, std::uint64_t>;  // Lower is better.

  [[nodiscard]] Prospect prospect_on(LaneId id) const {
    const Lane& lane = lanes_[id];
    Prospect prospect{lane.tail.time};
    for (const Need& need : needs_) {
      if (need.task.lane == id) {
        prospect.holds_dependency = true;
        prospect.reached = std::max(prospect.reached, need.task.sequence);
        // Leaving gains this task nothing yet, but its marker will serve all further siblings.
        if (is_unsignalled_fork(lane, need.task.sequence))
          prospect.start_with_fees += 2 * kLightBelow;
      } else {
        prospect.reached = std::max(prospect.reached, need.point->seen_on(id));
        if (lane.tail.seen_on(need.task.lane) >= need.task.sequence) continue;
        ++prospect.waits;
        prospect.start = std::max(prospect.start, need.point->time);
      }
    }
    prospect.start_with_fees += prospect.start + prospect.waits * kLightBelow;
    return prospect;
  }

  [[nodiscard]] std::optional<ClearRank> rank_if_clear(const Lane& lane,
                                                       const Prospect& prospect) const {
    // Blocking somebody else's light tasks behind a long wait is as bad as being heavy.
    const bool is_light =
        demand_.is_light() && (prospect.holds_dependency || prospect.start <= lane.tail.time);
    if (!is_clear(lane, prospect.reached, is_light)) return std::nullopt;
    // Light tasks gather where the last one went; heavy ones keep to the lowest lanes.
    return ClearRank(prospect.waits, !prospect.holds_dependency,
                     demand_.is_light() ? ~lane.last_used : 0);
  }

  std::span<const Lane> lanes_;
  LaneLimits limits_;
  const Demand& demand_;
  boost::container::small_vector<Need, 256> needs_;
};

}  // namespace

LaneChoice survey_lanes(std::span<const Lane> lanes, LaneLimits limits, const Demand& demand) {
  if (stays_in_crowd(lanes, limits, demand)) return {.lane = *demand.home, .is_crowded = true};
  const auto [clear, earliest, compute_lanes, transfer_lanes] = Survey(lanes, limits, demand).run();
  if (clear) return {*clear};

  const auto fresh = static_cast<LaneId>(lanes.size());
  const bool may_share = !demand.is_transfer || demand.is_light() || limits.transfer == 0;
  if (may_share && compute_lanes < limits.compute) return {fresh};
  if (demand.is_transfer && transfer_lanes < limits.transfer) {
    return {.lane = fresh, .is_for_transfers = true};
  }
  return {.lane = *earliest, .is_crowded = true};
}

}  // namespace clweave::plan
