#include "runtime/plan/grid_order.h"

#include <gmock/gmock.h>

#include <vector>

namespace clweave::plan {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// The lanes that a launch on `lane` has to wait for.
std::vector<LaneId> launch(GridOrder& order, const Range& range, LaneId lane) {
  Frontier awaited;
  order.follow(range.grid(), awaited);
  order.note_launch({.lane = lane, .sequence = 1});
  std::vector<LaneId> lanes;
  for (const Stamp stamp : awaited) lanes.push_back(stamp.lane);
  return lanes;
}

TEST(GridOrder, LaunchesFollowOnlyThoseOverAnotherGrid) {
  GridOrder order;
  EXPECT_THAT(launch(order, {64}, 0), IsEmpty());
  EXPECT_THAT(launch(order, {64}, 1), IsEmpty());
  EXPECT_THAT(launch(order, {128}, 2), ElementsAre(0, 1));
  EXPECT_THAT(launch(order, {128}, 3), ElementsAre(0, 1));
  EXPECT_THAT(launch(order, Range{128}.offset(4), 4), ElementsAre(2, 3));
  EXPECT_THAT(launch(order, Range{128}.offset(8), 5), ElementsAre(2, 3));
  EXPECT_THAT(launch(order, Range{128}.offset(0), 6), ElementsAre(4, 5));
}

TEST(GridOrder, ARefusedLaunchHidesNothing) {
  GridOrder order;
  launch(order, {64}, 0);
  Frontier unused;
  order.follow(Range{128}.grid(), unused);
  EXPECT_THAT(launch(order, {256}, 1), ElementsAre(0));
}

}  // namespace
}  // namespace clweave::plan
