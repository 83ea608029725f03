#include <optional>

#include "tests/support/fixtures.h"

namespace clweave::test {
namespace {

using Lifetime = EachMapping;
INSTANTIATE_TEST_SUITE_P(Mappings, Lifetime, every_mapping(), mapping_name);

TEST_P(Lifetime, PooledStorageReadsAsZeros) {
  const auto sum = ints("sum");
  for (int i = 0; i < 1000; ++i) {
    const auto temporary = ints("temporary");
    if (i % 2 == 0) rt.launch(program.kernel("set"), {1}, write(temporary), 1);
    add(temporary, sum);
    set(temporary, 100);
  }
  EXPECT_EQ(get(sum), (Ints{500, 0, 0, 0}));
  EXPECT_GT(rt.counters().pool_hits, 500);
}

TEST_P(Lifetime, StorageIsNotReusedUnderARunningTask) {
  const auto sum = ints("sum");
  {
    const auto dropped = ints("dropped");
    set(dropped, 1);
    launch("gated_add", read(dropped), read_write(sum));
  }
  for (int i = 0; i < 300; ++i) launch("set", overwrite(ints("new")), 2);
  open_gate();
  EXPECT_EQ(get(sum), all(1));
}

TEST_P(Lifetime, DroppedHandlesAreReleasedOnlyOnceTheDeviceIsIdle) {
  const auto out = ints("out");
  std::optional<Program> dropped = rt.compile(kIntKernels);
  rt.launch(dropped->kernel("gated_add"), {4}, read(ints("temporary")), read_write(out));
  const int buffers = live_buffers;
  dropped.reset();
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_EQ(live_kernels, 2 * 4);
  EXPECT_EQ(live_buffers, buffers);

  open_gate();
  EXPECT_TRUE(eventually([&] { return live_kernels == 4 && live_buffers == buffers - 1; }));
}

TEST_P(Lifetime, EventsAreRetiredWithNoCallFromTheProgram) {
  const auto a = ints("a");
  const int before = live_events;
  for (int i = 0; i < 500; ++i) set(a, i);
  EXPECT_GT(rt.counters().events, 0);
  EXPECT_TRUE(eventually([&] { return live_events == before; }));
}

TEST_P(Lifetime, SubmittingWaitsAtTheBoundOnTasksInFlight) {
  const auto a = ints("a");
  launch("gated_set", write(a), 0);
  std::atomic<int> submitted = 0;
  std::jthread submitter([&] {
    for (; submitted < 10000; ++submitted) set(a, submitted);
  });
  EXPECT_TRUE(eventually([&] { return submitted > 800; }));
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  EXPECT_LE(submitted, 8192);
  open_gate();
  submitter.join();
  EXPECT_EQ(get(a), all(9999));
}

TEST(Runtimes, HandlesOutliveThemAndNothingLeaks) {
  DriverSpy spy;
  for (int i = 0; i < 20; ++i) {
    Buffer<int> buffer;
    Kernel kernel;
    Future<Ints> result;
    {
      Bench bench(with(kMappings[i % kMappings.size()]));
      buffer = bench.ints("survivor");
      kernel = bench.program.kernel("set");
      bench.set(buffer, i);
      bench.rt.host("touch", read_write(buffer.slice(1, 2)), [](std::span<int> /*data*/) {});
      result = bench.rt.download(buffer);
    }
    EXPECT_TRUE(result.ready());
    EXPECT_EQ(result.get(), all(i));
    EXPECT_EQ(buffer.size(), 4);
  }
  EXPECT_EQ(spy.live_buffers, 0);
  EXPECT_EQ(spy.live_events, 0);
  EXPECT_EQ(spy.live_queues, 0);
  EXPECT_EQ(spy.live_kernels, 0);
}

TEST(Futures, CopiesShareTheirValue) {
  Bench bench;
  const auto a = bench.ints("a");
  bench.set(a, 5);
  auto future = bench.rt.download(a);
  const auto copy = future;
  EXPECT_EQ(std::move(future).get(), all(5));
  EXPECT_EQ(copy.get(), all(5));
}

}  // namespace
}  // namespace clweave::test
