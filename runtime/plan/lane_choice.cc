#include "runtime/plan/lane_choice.h"

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <optional>
#include <tuple>

namespace clweave::plan {
namespace {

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

  [[nodiscard]] std::optional<LaneId> best_clear_lane() const {
    return best([&](LaneId id, const Prospect& prospect) {
      const Lane& lane = lanes_[id];
      // Blocking somebody else's light tasks behind a long wait is as bad as being heavy.
      const bool is_light =
          demand_.is_light() && (prospect.holds_dependency || prospect.start <= lane.tail.time);
      // Light tasks gather where the last one went; heavy ones keep to the lowest lanes.
      const auto staleness = demand_.is_light() ? ~lane.last_used : 0;
      return std::tuple(!is_clear(lane, prospect.reached, is_light), prospect.waits,
                        !prospect.holds_dependency, staleness);
    });
  }

  [[nodiscard]] LaneId earliest_lane() const {
    return *best([&](LaneId /*id*/, const Prospect& prospect) {
      return std::tuple(false, prospect.start + prospect.waits * kLightBelow);
    });
  }

 private:
  struct Need {
    Stamp task;
    const Point* point;  // What another lane would wait for.
  };

  // What running on one lane would mean.
  struct Prospect {
    Duration start;
    Sequence reached = 0;  // The task follows the lane's tasks up to here wherever it runs.
    int waits = 0;
    bool holds_dependency = false;
  };

  [[nodiscard]] Prospect prospect_on(LaneId id) const {
    const Point& tail = lanes_[id].tail;
    Prospect prospect{tail.time};
    for (const Need& need : needs_) {
      if (need.task.lane == id) {
        prospect.holds_dependency = true;
        prospect.reached = std::max(prospect.reached, need.task.sequence);
      } else {
        prospect.reached = std::max(prospect.reached, need.point->seen_on(id));
        if (tail.seen_on(need.task.lane) >= need.task.sequence) continue;
        ++prospect.waits;
        prospect.start = std::max(prospect.start, need.point->time);
      }
    }
    return prospect;
  }

  // The suitable lane with the lowest rank. A rank that begins with `true` rules its lane out.
  template <class RankOf>
  [[nodiscard]] std::optional<LaneId> best(RankOf rank_of) const {
    std::optional<LaneId> winner;
    std::invoke_result_t<RankOf, LaneId, Prospect> lowest{};
    for (LaneId id = 0; id < lanes_.size(); ++id) {
      if (!suits(lanes_[id], limits_, demand_)) continue;
      const auto rank = rank_of(id, prospect_on(id));
      if (std::get<0>(rank) || (winner && rank >= lowest)) continue;
      winner = id;
      lowest = rank;
    }
    return winner;
  }

  std::span<const Lane> lanes_;
  LaneLimits limits_;
  const Demand& demand_;
  boost::container::small_vector<Need, 256> needs_;
};

}  // namespace

LaneChoice survey_lanes(std::span<const Lane> lanes, LaneLimits limits, const Demand& demand) {
  const Survey survey(lanes, limits, demand);
  if (const auto lane = survey.best_clear_lane()) return {*lane};

  const auto fresh = static_cast<LaneId>(lanes.size());
  const auto transfer_lanes =
      static_cast<std::size_t>(std::ranges::count(lanes, true, &Lane::is_for_transfers));
  const bool may_share = !demand.is_transfer || demand.is_light() || limits.transfer == 0;
  if (may_share && lanes.size() - transfer_lanes < limits.compute) return {fresh};
  if (demand.is_transfer && transfer_lanes < limits.transfer) {
    return {.lane = fresh, .is_for_transfers = true};
  }
  return {.lane = survey.earliest_lane(), .is_crowded = true};
}

}  // namespace clweave::plan
