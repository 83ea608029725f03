#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <bitset>
#include <map>
#include <set>
#include <vector>

#include "runtime/plan/planner.h"

namespace clweave::plan {

inline constexpr Duration kHeavy = std::chrono::microseconds(200);
inline constexpr Duration kLight = std::chrono::microseconds(1);

/// Plays the executor for a planner, and works out from the steps alone what is ordered before
/// what.
class SimulatedLanes {
 public:
  using TaskSet = std::bitset<4096>;

  explicit SimulatedLanes(LaneLimits limits = {32, 8}, bool in_order = true)
      : planner_(limits, in_order), in_order_(in_order) {}

  /// Returns the task's number. Fails the test if its step is unsafe or has a wait to spare.
  int add(Duration cost, const std::vector<int>& dependencies, Demand demand = {}) {
    demand.cost = cost;
    for (const int earlier : dependencies) demand.dependencies.add(stamps_[earlier]);
    if (!dependencies.empty()) demand.home = lane_of(std::ranges::max(dependencies));
    const Step& step = planner_.place(planner_.choose(demand), demand);
    const int task = static_cast<int>(stamps_.size());
    std::vector<int>& lane = lanes_[step.stamp.lane];

    for (const Stamp marker : step.markers) {
      EXPECT_EQ(marker.sequence, lanes_[marker.lane].size()) << "a marker goes at the tail";
      EXPECT_TRUE(signals_.insert(task_at(marker)).second) << "a second event for one task";
    }
    TaskSet needed;
    for (const int earlier : dependencies) needed.set(earlier);
    TaskSet given = finished_;
    if (!lane.empty()) {
      needed.set(lane.back());
      if (in_order_ && !demand.is_timed && !timed_[lane.back()]) given |= through(lane.back());
    }
    const auto ordered_without = [&](const Stamp* skipped) {
      TaskSet all = given;
      for (const Stamp& wait : step.waits) {
        if (&wait != skipped) all |= through(task_at(wait));
      }
      return all;
    };
    before_.push_back(ordered_without(nullptr));
    EXPECT_TRUE((needed & ~before_.back()).none()) << "task " << task << " may start too early";
    for (const Stamp& wait : step.waits) {
      EXPECT_TRUE(signals_.contains(task_at(wait))) << "a wait for no event";
      EXPECT_TRUE((needed & ~ordered_without(&wait)).any()) << "task " << task << " waits in vain";
    }

    waits += step.waits.size();
    if (step.signals) signals_.insert(task);
    timed_[task] = demand.is_timed;
    lane.push_back(task);
    stamps_.push_back(step.stamp);
    return task;
  }

  /// Reports the task, and what precedes it, as finished as far as their events tell.
  void finish(int task) {
    for (const int signal : signals_) {
      if (!through(task)[signal]) continue;
      planner_.finish(stamps_[signal]);
      for (const int earlier : lanes_[lane_of(signal)]) {
        if (earlier <= signal) finished_.set(earlier);
      }
    }
  }

  [[nodiscard]] bool are_concurrent(int a, int b) const { return !before_[a][b] && !before_[b][a]; }
  [[nodiscard]] LaneId lane_of(int task) const { return stamps_[task].lane; }
  [[nodiscard]] std::size_t lane_count() const { return planner_.lane_count(); }
  [[nodiscard]] std::size_t events() const { return signals_.size(); }
  [[nodiscard]] std::size_t longest_lane() const {
    std::size_t longest = 0;
    for (const auto& [id, lane] : lanes_) longest = std::max(longest, lane.size());
    return longest;
  }

  std::size_t waits = 0;

 private:
  int task_at(Stamp stamp) { return lanes_[stamp.lane].at(stamp.sequence - 1); }
  [[nodiscard]] TaskSet through(int task) const { return TaskSet(before_[task]).set(task); }

  Planner planner_;
  bool in_order_;
  std::vector<Stamp> stamps_;
  std::map<LaneId, std::vector<int>> lanes_;
  std::vector<TaskSet> before_;
  std::set<int> signals_;
  TaskSet timed_;
  TaskSet finished_;
};

}  // namespace clweave::plan
