#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <vector>

#include "tests/logic/simulated_lanes.h"

namespace clweave::plan {
namespace {

Demand reader() {
  Demand demand;
  demand.may_have_siblings = true;
  return demand;
}

Demand transfer() {
  Demand demand;
  demand.is_transfer = true;
  return demand;
}

std::vector<int> add_chains(SimulatedLanes& lanes, int count, int steps, Duration cost) {
  std::vector<int> tails(count);
  for (int& tail : tails) tail = lanes.add(cost, {});
  for (int step = 1; step < steps; ++step) {
    for (int& tail : tails) tail = lanes.add(cost, {tail});
  }
  return tails;
}

struct Fork {
  std::vector<int> branches;
  int join;
};

Fork add_fork(SimulatedLanes& lanes, int after, int width, Duration cost) {
  const int root = lanes.add(cost, {after});
  std::vector<int> branches(width);
  for (int& branch : branches) branch = lanes.add(cost, {root}, reader());
  return {branches, lanes.add(cost, branches)};
}

TEST(Planner, ChainsKeepTheirLanesWithNoWaitsAndFewEvents) {
  SimulatedLanes lanes;
  const std::vector<int> tails = add_chains(lanes, 2, 200, kHeavy);
  EXPECT_TRUE(lanes.are_concurrent(tails[0], tails[1]));
  EXPECT_EQ(lanes.lane_count(), 2);
  EXPECT_EQ(lanes.waits, 0);
  EXPECT_LE(lanes.events(), 400 / 20);
}

TEST(Planner, MoreChainsThanLanesShareThemEvenly) {
  SimulatedLanes lanes;
  add_chains(lanes, 96, 20, kHeavy);
  EXPECT_EQ(lanes.lane_count(), 32);
  EXPECT_EQ(lanes.longest_lane(), 3 * 20);
  EXPECT_EQ(lanes.waits, 0);
}

TEST(Planner, HeavyBranchesRunTogetherOnReusedLanes) {
  SimulatedLanes lanes;
  int last = lanes.add(kHeavy, {});
  for (int repeat = 0; repeat < 50; ++repeat) {
    const Fork fork = add_fork(lanes, last, 8, kHeavy);
    for (int branch = 1; branch < 8; ++branch) {
      EXPECT_TRUE(lanes.are_concurrent(fork.branches[0], fork.branches[branch]));
    }
    last = fork.join;
  }
  EXPECT_EQ(lanes.lane_count(), 8);
  EXPECT_EQ(lanes.waits, 50 * 14);
}

TEST(Planner, AWideForkSpreadsEvenWhenNoLaneIsFree) {
  SimulatedLanes lanes;
  add_chains(lanes, 64, 3, kHeavy);
  const int root = lanes.add(kHeavy, {});
  for (int branch = 0; branch < 320; ++branch) lanes.add(kHeavy, {root});
  EXPECT_LE(lanes.longest_lane(), 2 * 3 + 10 + 3);
}

TEST(Planner, ForksGatherOnOneLaneOnceKnownToBeLight) {
  SimulatedLanes lanes;
  int last = add_fork(lanes, lanes.add(kHeavy, {}), 8, kHeavy).join;
  const std::size_t waits = lanes.waits;
  for (int repeat = 0; repeat < 50; ++repeat) last = add_fork(lanes, last, 8, kLight).join;
  EXPECT_EQ(lanes.waits, waits);
}

TEST(Planner, ALightStencilThatBeganOnManyLanesGathersToo) {
  SimulatedLanes lanes;
  std::vector<int> row = add_chains(lanes, 16, 1, kHeavy);
  std::size_t waits = 0;
  for (int step = 0; step < 40; ++step) {
    waits = lanes.waits;
    std::vector<int> next(16);
    for (int i = 0; i < 16; ++i) {
      next[i] = lanes.add(kLight, {row[std::max(i - 1, 0)], row[i], row[std::min(i + 1, 15)]});
    }
    row = next;
  }
  EXPECT_EQ(lanes.waits, waits);
}

TEST(Planner, ALightTaskKeepsClearOfUnrelatedHeavyWork) {
  SimulatedLanes lanes;
  const int heavy = lanes.add(kHeavy, {});
  const int light = lanes.add(kLight, {});
  const int second_heavy = lanes.add(kHeavy, {});
  const int next = lanes.add(kLight, {light}, transfer());
  EXPECT_TRUE(lanes.are_concurrent(heavy, next));
  EXPECT_TRUE(lanes.are_concurrent(second_heavy, next));
}

TEST(Planner, ATransferFindsALaneWhenKernelsFillTheirs) {
  SimulatedLanes lanes;
  const std::vector<int> kernels = add_chains(lanes, 40, 1, kHeavy);
  for (const Duration cost : {kLight, kHeavy}) {
    const int download = lanes.add(cost, {}, transfer());
    for (const int kernel : kernels) EXPECT_TRUE(lanes.are_concurrent(kernel, download));
  }
}

TEST(Planner, AllFirstStagesBeforeAllSecondStagesNeedFewEvents) {
  SimulatedLanes lanes;
  const std::vector<int> first = add_chains(lanes, 2000, 1, kHeavy);
  std::vector<int> sums{lanes.add(kLight, {}), lanes.add(kLight, {})};
  for (int i = 0; i < 2000; ++i) sums[i % 2] = lanes.add(kHeavy, {first[i], sums[i % 2]});
  EXPECT_EQ(lanes.lane_count(), 32);
  EXPECT_LE(lanes.events(), 4000 / 10);
}

TEST(Planner, AFinishedDependencyCostsNoWait) {
  SimulatedLanes lanes;
  Demand watched;
  watched.is_watched = true;
  const int input = lanes.add(kHeavy, {}, watched);
  lanes.finish(input);
  for (int i = 0; i < 8; ++i) lanes.add(kHeavy, {input});
  EXPECT_EQ(lanes.waits, 0);
}

TEST(Planner, OneLaneIsProgramOrderWithNoWaits) {
  SimulatedLanes lanes({1, 0});
  add_fork(lanes, lanes.add(kHeavy, {}, transfer()), 8, kHeavy);
  EXPECT_EQ(lanes.lane_count(), 1);
  EXPECT_EQ(lanes.waits + lanes.events(), 0);
}

std::vector<int> some_of(int tasks) {
  std::vector<int> chosen(tasks == 0 ? 0 : *rc::gen::element(0, 1, 1, 2, 3, 6));
  for (int& task : chosen) task = std::max(0, tasks - 1 - *rc::gen::inRange(0, 20));
  return chosen;
}

// SimulatedLanes checks each step.
RC_GTEST_PROP(Planner, RandomGraphsAreSafeWithNoWaitToSpare, (bool in_order)) {
  SimulatedLanes lanes({*rc::gen::element<std::size_t>(1, 2, 5, 32), in_order ? 2U : 0U}, in_order);
  for (int task = 0; task < 200; ++task) {
    Demand demand;
    demand.is_transfer = *rc::gen::element(false, false, false, true);
    demand.is_timed = in_order && *rc::gen::element(false, false, false, false, false, true);
    demand.may_have_siblings = *rc::gen::arbitrary<bool>();
    lanes.add(*rc::gen::element(kLight, kHeavy), some_of(task), demand);
    if (task % 37 == 36) lanes.finish(task - *rc::gen::inRange(0, 30));
  }
  RC_ASSERT(!testing::Test::HasFailure());
}

RC_GTEST_PROP(Planner, OutOfOrderAddsNoFalseDependency, ()) {
  SimulatedLanes lanes({256, 0}, false);
  std::vector<SimulatedLanes::TaskSet> ancestors(100);
  for (int task = 0; task < 100; ++task) {
    const std::vector<int> dependencies = some_of(task);
    for (const int earlier : dependencies) (ancestors[task] |= ancestors[earlier]).set(earlier);
    lanes.add(kHeavy, dependencies);
    for (int earlier = 0; earlier < task; ++earlier) {
      RC_ASSERT(lanes.are_concurrent(earlier, task) != ancestors[task].test(earlier));
    }
  }
}

}  // namespace
}  // namespace clweave::plan
