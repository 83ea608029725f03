#include "runtime/graph/access_map.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <bitset>
#include <set>
#include <utility>
#include <vector>

namespace clweave::graph {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Edge = std::pair<int, Hazard>;

constexpr std::size_t kBytes = 16;
constexpr ByteRange kWhole{0, kBytes};

class Tasks {
 public:
  /// Adds the next task, numbered from 0, and returns its edges.
  std::set<Edge> add(AccessMode mode, ByteRange bytes = kWhole) {
    std::set<Edge> edges;
    map_.find_hazards(bytes, mode, [&](int task, Hazard hazard) { edges.emplace(task, hazard); });
    map_.record(bytes, mode, count_++, [&](std::vector<int>& readers) {
      std::erase_if(readers, [&](int reader) { return reader < finished; });
    });
    return edges;
  }

  int finished = 0;

 private:
  AccessMap<int> map_{kBytes};
  int count_ = 0;
};

TEST(AccessMap, ReadersFollowTheWriterAndNotEachOther) {
  Tasks tasks;
  EXPECT_THAT(tasks.add(AccessMode::write), IsEmpty());
  EXPECT_THAT(tasks.add(AccessMode::read), ElementsAre(Edge(0, Hazard::read_after_write)));
  EXPECT_THAT(tasks.add(AccessMode::read), ElementsAre(Edge(0, Hazard::read_after_write)));
  EXPECT_THAT(tasks.add(AccessMode::write),
              ElementsAre(Edge(1, Hazard::write_after_read), Edge(2, Hazard::write_after_read)));
  EXPECT_THAT(tasks.add(AccessMode::overwrite), ElementsAre(Edge(3, Hazard::write_after_write)));
  EXPECT_THAT(tasks.add(AccessMode::read_write), ElementsAre(Edge(4, Hazard::read_after_write)));
}

TEST(AccessMap, DisjointBytesMakeNoEdge) {
  Tasks tasks;
  tasks.add(AccessMode::write, {0, 7});
  EXPECT_THAT(tasks.add(AccessMode::write, {7, 16}), IsEmpty());
  EXPECT_THAT(tasks.add(AccessMode::read, {6, 8}),
              ElementsAre(Edge(0, Hazard::read_after_write), Edge(1, Hazard::read_after_write)));
}

TEST(AccessMap, FinishedReadersAreForgotten) {
  Tasks tasks;
  for (int task = 0; task < 100000; ++task) {
    tasks.finished = task - 10;
    tasks.add(AccessMode::read);
  }
  const std::set<Edge> edges = tasks.add(AccessMode::write);
  EXPECT_LE(edges.size(), 64);
  EXPECT_TRUE(edges.contains({100000 - 10, Hazard::write_after_read}));
}

RC_GTEST_PROP(AccessMap, OrdersExactlyTheConflicts, ()) {
  constexpr std::size_t kTasks = 40;
  Tasks tasks;
  std::vector<std::pair<ByteRange, AccessMode>> accesses;
  std::vector<std::bitset<kTasks>> ancestors(kTasks);
  for (std::size_t task = 0; task < kTasks; ++task) {
    const std::size_t begin = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, kBytes));
    const ByteRange bytes{begin, *rc::gen::inRange<std::size_t>(begin + 1, kBytes + 1)};
    const auto mode = static_cast<AccessMode>(*rc::gen::element(0, 0, 0, 1, 2, 3));
    const auto conflicts = [&](std::size_t earlier) {
      return accesses[earlier].first.overlaps(bytes) &&
             (writes(mode) || writes(accesses[earlier].second));
    };
    for (const auto& [earlier, hazard] : tasks.add(mode, bytes)) {
      RC_ASSERT(conflicts(earlier));
      RC_ASSERT(writes(accesses[earlier].second) == (hazard != Hazard::write_after_read));
      ancestors[task] |= ancestors[earlier];
      ancestors[task].set(earlier);
    }
    for (std::size_t earlier = 0; earlier < task; ++earlier) {
      RC_ASSERT(!conflicts(earlier) || ancestors[task].test(earlier));
    }
    accesses.emplace_back(bytes, mode);
  }
}

TEST(IntervalMap, AWholeUpdateJoinsEqualRuns) {
  IntervalMap<int> map(1000);
  for (std::size_t byte = 0; byte < 1000; byte += 2) {
    map.update({byte, byte + 1}, [](int& value) { value = 1; });
  }
  EXPECT_EQ(map.run_count(), 1000);
  map.update({0, 1000}, [](int& value) { value = 2; });
  EXPECT_EQ(map.run_count(), 1);
}

}  // namespace
}  // namespace clweave::graph
