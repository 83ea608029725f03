#include "runtime/plan/placement.h"

#include <gtest/gtest.h>

#include <array>

namespace clweave::plan {
namespace {

using namespace std::chrono_literals;

class TwoOffers : public testing::Test {
 protected:
  std::optional<DeviceId> place(std::size_t waiting = 0, const Frontier& dependencies = {}) {
    const auto choice = choose_device(offers, dependencies, waiting);
    if (!choice) return std::nullopt;
    loads[choice->device].add(++tasks_, choice->weight);
    loads[choice->device].note_issue(tasks_, {choice->device, tasks_});
    return choice->device;
  }
  [[nodiscard]] Frontier after(DeviceId device, Sequence task) const {
    Frontier tasks;
    tasks.add({device, task});
    return tasks;
  }

  std::array<Load, 2> loads;
  std::array<Offer, 2> offers{{{.device = 0, .load = loads.data(), .measured = 1ms},
                               {.device = 1, .load = &loads[1], .measured = 3ms}}};

 private:
  std::uint64_t tasks_ = 0;
};

TEST_F(TwoOffers, EachGetsItsShareAndThenLaunchesWait) {
  while (place()) {
  }
  EXPECT_EQ(loads[0].count(), 8);
  EXPECT_EQ(loads[1].count(), 2);
  EXPECT_TRUE(loads[0].retire([](Stamp task) { return task.sequence == 1; }));
  EXPECT_EQ(place(), 0);
}

TEST_F(TwoOffers, AVerySlowDeviceHelpsOnlyWithALongBacklog) {
  offers[1].measured = 100ms;
  while (place(50)) {
  }
  EXPECT_EQ(loads[1].count(), 0);
  EXPECT_EQ(place(200), 1);
}

TEST_F(TwoOffers, ADeviceGetsTwoLaunchesOfUnknownLength) {
  offers[0].measured = offers[1].measured = std::nullopt;
  while (place()) {
  }
  EXPECT_EQ(loads[0].count(), 2);
  EXPECT_EQ(loads[1].count(), 2);
}

TEST_F(TwoOffers, AChainStaysWithItsDataUnlessItWaitsBehindAnother) {
  offers[1].measured = 1ms;
  offers[1].bytes_from_devices = 1000;
  EXPECT_EQ(place(), 0);
  for (Sequence task = 1; task < 6; ++task) EXPECT_EQ(place(100, after(0, task)), 0);
  EXPECT_EQ(place(0, after(0, 2)), 1);
}

TEST_F(TwoOffers, AShortLaunchNeverWaits) {
  for (Load& load : loads) load.add(99, 10s);
  offers[0].measured = offers[1].measured = 5us;
  offers[0].bytes_from_devices = 1000;
  EXPECT_EQ(place(), 1);
}

}  // namespace
}  // namespace clweave::plan
