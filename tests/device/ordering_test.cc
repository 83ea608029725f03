#include <thread>

#include "tests/support/fixtures.h"

namespace clweave::test {
namespace {

using Ordering = EachMapping;
INSTANTIATE_TEST_SUITE_P(Mappings, Ordering, every_mapping(), mapping_name);

TEST_P(Ordering, SlowReadersSeeTheValueBeforeTheNextWrite) {
  const auto a = ints("a"), first = ints("first"), second = ints("second");
  set(a, 1);
  launch("gated_add", read(a), read_write(first));
  launch("gated_add", read(a), read_write(second));
  set(a, 2);
  const auto last = rt.download(a);
  EXPECT_FALSE(last.ready());
  open_gate();
  EXPECT_EQ(get(first), all(1));
  EXPECT_EQ(get(second), all(1));
  EXPECT_EQ(last.get(), all(2));
}

TEST_P(Ordering, ADependencyPassesThroughATaskThatDoesNothing) {
  const auto a = ints("a");
  launch("gated_set", write(a), 1);
  rt.launch(program.kernel("set"), {0}, overwrite(a), 2);
  const auto result = rt.download(a);
  open_gate();
  EXPECT_EQ(result.get(), all(1));
}

TEST_P(Ordering, UploadedDataIsCapturedAtTheCall) {
  const auto counter = ints("counter"), sum = ints("sum");
  Ints data;
  for (int i = 1; i <= 10000; ++i) {
    data = all(i);
    rt.upload(counter, data);
    add(counter, sum);
  }
  EXPECT_EQ(get(sum), all(10000 * 10001 / 2));
}

TEST_P(Ordering, LargeTransfersBehindAKernelReturnAtOnce) {
  const auto large = rt.buffer<int>("large", 1 << 22);
  launch("gated_set", write(large), 7);
  const auto before = rt.download(large);
  rt.upload(large, Ints(large.size(), 9));
  const auto after = rt.download(large);
  open_gate();
  Ints expected(large.size());
  std::fill_n(expected.begin(), 4, 7);
  EXPECT_TRUE(before.get() == expected);
  EXPECT_TRUE(after.get() == Ints(large.size(), 9));
}

TEST_P(Ordering, OneBufferMayFillSeveralArguments) {
  const auto a = ints("a");
  add(a, a);
  EXPECT_EQ(get(a), all(0));
  set(a, 3);
  add(a, a);
  EXPECT_EQ(get(a), all(6));
}

TEST_P(Ordering, EmptyBuffersMakeTasksThatDoNothing) {
  const auto empty = rt.buffer<int>("empty", 0);
  rt.upload(empty, Ints());
  rt.launch(program.kernel("set"), {1 << 20}, write(empty), 1);
  EXPECT_EQ(get(empty), Ints());
  EXPECT_EQ(rt.counters().launches, 0);
}

TEST_P(Ordering, ThreadsShareAKernelWithTheirOwnArguments) {
  const auto total = ints("total");
  std::vector<std::jthread> threads;
  for (int thread = 1; thread <= 8; ++thread) {
    threads.emplace_back([&, thread] {
      const auto mine = ints("mine"), sum = ints("sum");
      for (int i = 0; i < 300; ++i) {
        set(mine, thread);
        add(mine, sum);
        if (i % 100 == thread) rt.wait();
      }
      add(sum, total);
      EXPECT_EQ(get(sum), all(300 * thread));
    });
  }
  threads.clear();
  EXPECT_EQ(get(total), all(300 * 36));
}

INSTANTIATE_TEST_SUITE_P(Mappings, Overlap, parallel_mappings(), mapping_name);

TEST_P(Overlap, AnUnrelatedChainFinishesWhileAnotherIsStuck) {
  const auto stuck = ints("stuck"), a = ints("a"), sum = ints("sum");
  launch("gated_set", write(stuck), 1);
  set(a, 2);
  add(a, sum);
  const auto result = rt.download(sum);
  ASSERT_TRUE(becomes_ready(result));
  EXPECT_EQ(result.get(), all(2));
}

TEST_P(Overlap, AReaderDoesNotWaitForAnother) {
  const auto a = ints("a"), slow = ints("slow"), quick = ints("quick");
  set(a, 1);
  launch("gated_add", read(a), read_write(slow));
  add(a, quick);
  const auto result = rt.download(quick);
  EXPECT_TRUE(becomes_ready(result));
}

TEST_P(Overlap, AnUnusedArgumentOrdersNothing) {
  const Kernel ignore =
      rt.compile("kernel void f(global int* ignored, global int* out) { *out = 1; }").kernel("f");
  const auto stuck = ints("stuck"), out = ints("out");
  launch("gated_set", write(stuck), 1);
  rt.launch(ignore, {1}, unused(stuck), write(out));
  const auto result = rt.download(out);
  EXPECT_TRUE(becomes_ready(result));
}

TEST(Events, TwoChainsAskForFewAndNeverWait) {
  DriverSpy spy;
  Bench bench(with(Mapping::in_order_queues));
  const std::array between{bench.ints("a"), bench.ints("b")};
  const std::array sums{bench.ints("sum_a"), bench.ints("sum_b")};
  for (int i = 0; i < 1000; ++i) {
    for (int chain = 0; chain < 2; ++chain) {
      bench.set(between[chain], i);
      bench.add(between[chain], sums[chain]);
    }
  }
  bench.rt.wait();
  EXPECT_LE(spy.kernel_events + spy.marker_events, 4000 / 10);
  EXPECT_EQ(spy.waits, 0);
  EXPECT_EQ(bench.rt.counters().events, spy.kernel_events + spy.marker_events);
  EXPECT_EQ(bench.rt.counters().queues, 2);
  EXPECT_EQ(bench.get(sums[1]), all(999 * 1000 / 2));
}

TEST(Flushing, WorkStartsWithNoFurtherCallOnAnUnknownDriver) {
  for (const Mapping mapping : kMappings) {
    DriverSpy spy;
    spy.has_unknown_name = true;
    Bench bench(with(mapping));
    const auto a = bench.ints("a"), b = bench.ints("b");
    for (int i = 0; i < 3; ++i) {
      bench.set(a, i);
      bench.set(b, i);
      EXPECT_TRUE(eventually([] { return DriverSpy::unflushed_kernels() == 0; }));
    }
  }
}

}  // namespace
}  // namespace clweave::test
