#include "runtime/plan/kernel_costs.h"

#include <gtest/gtest.h>

namespace clweave::plan {
namespace {

using std::chrono::microseconds;

constexpr SamplingClimate kCalm;
constexpr SamplingClimate kContended{.lanes_are_contended = true};

// Launches until no sample is wanted. Returns how many were.
int sample(KernelCosts& costs, Magnitude magnitude, SamplingClimate climate, Duration duration) {
  int samples = 0;
  for (; costs.estimate(magnitude, climate).wants_sample; ++samples) {
    costs.expect_sample(magnitude);
    costs.add_sample(magnitude, duration);
  }
  return samples;
}

TEST(KernelCosts, AnUnknownKernelIsHeavyAndTimedOnlyUnderContention) {
  KernelCosts costs;
  EXPECT_GE(costs.estimate(10, kCalm).cost, kLightBelow);
  EXPECT_EQ(sample(costs, 10, kCalm, microseconds(2)), 0);
  EXPECT_EQ(sample(costs, 10, kContended, microseconds(2)), 2);
  EXPECT_EQ(costs.estimate(10, kContended).cost, microseconds(2));
}

TEST(KernelCosts, AColdFirstSampleIsOutvoted) {
  KernelCosts costs;
  costs.estimate(10, kContended);
  costs.add_sample(10, microseconds(9000));
  costs.add_sample(10, microseconds(2));
  EXPECT_EQ(costs.estimate(10, kCalm).cost, microseconds(2));
}

TEST(KernelCosts, OnlySimilarOrSmallerLaunchesInheritLightness) {
  KernelCosts costs;
  sample(costs, 20, kContended, microseconds(2));
  EXPECT_GE(costs.estimate(30, kCalm).cost, kLightBelow);
  EXPECT_LT(costs.estimate(21, kCalm).cost, kLightBelow);
  EXPECT_LT(costs.estimate(5, kCalm).cost, kLightBelow);
}

TEST(KernelCosts, ASurpriseTimesLightKernelsAgain) {
  KernelCosts costs;
  sample(costs, 10, kContended, microseconds(2));
  EXPECT_EQ(sample(costs, 10, {.surprises = 1}, microseconds(500)), 2);
  EXPECT_EQ(costs.estimate(10, kCalm).cost, microseconds(500));
}

TEST(KernelCosts, AHeavyKernelThatKeepsCostingWaitsIsTimedAgain) {
  KernelCosts costs;
  sample(costs, 10, kContended, microseconds(500));
  for (int launch = 0; launch < 300; ++launch) sample(costs, 10, kContended, microseconds(2));
  EXPECT_EQ(costs.estimate(10, kCalm).cost, microseconds(2));
}

}  // namespace
}  // namespace clweave::plan
