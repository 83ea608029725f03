#include <oneapi/tbb/global_control.h>

#include <memory>
#include <stdexcept>

#include "tests/support/fixtures.h"

namespace clweave::test {
namespace {

struct OwnException {
  int value;
};

using HostTasks = EachMapping;
INSTANTIATE_TEST_SUITE_P(Mappings, HostTasks, every_mapping(), mapping_name);

TEST_P(HostTasks, AlternateWithKernelsInStrictOrder) {
  const auto one = ints("one"), sum = ints("sum");
  set(one, 1);
  Ints seen;
  for (int i = 0; i < 1000; ++i) {
    add(one, sum);
    rt.host("log", read(sum), [&](std::span<const int> data) { seen.push_back(data[3]); });
  }
  rt.wait();
  EXPECT_EQ(seen, counting(1000, 1));
}

TEST_P(HostTasks, GetSpansByModeAndReturnAnything) {
  const auto a = ints("a"), b = ints("b");
  set(a, 3);
  auto result = rt.host("mix", read(a), write(b.slice(1, 2)), read_write(rt.token("token")),
                        read(a.slice(0, 0)),
                        [bias = std::make_unique<int>(4)](std::span<const int> x, std::span<int> y,
                                                          std::span<const int> none) {
                          y[1] = x[0] + *bias;
                          return std::make_unique<std::size_t>(x.size() + y.size() + none.size());
                        });
  EXPECT_EQ(*std::move(result).get(), 6);
  EXPECT_EQ(get(b), (Ints{0, 0, 7, 0}));
}

TEST_P(HostTasks, OverlappingSpansAlias) {
  const auto a = ints("a");
  rt.fill(a, 1);
  rt.host("scan", read(a), read_write(a.slice(1, 3)),
          [](std::span<const int> in, std::span<int> out) {
            for (std::size_t i = 0; i < out.size(); ++i) out[i] += in[i];
          });
  EXPECT_EQ(get(a), (Ints{1, 2, 3, 4}));
}

TEST_P(HostTasks, TokensOrderSideEffects) {
  const Token file = rt.token("file");
  Ints written;
  for (int i = 0; i < 20000; ++i) rt.host("append", write(file), [&, i] { written.push_back(i); });
  rt.wait();
  EXPECT_EQ(written, counting(20000));
}

TEST_P(HostTasks, MaySubmitButNotWait) {
  const auto a = ints("a");
  const auto errors = rt.host("nested", write(a), [&](std::span<int> /*data*/) {
    rt.host("later", write(a), [](std::span<int> data) { data[0] = 5; });
    return error_of([&] { rt.wait(); }) + error_of([&] { get(a); });
  });
  rt.wait();
  EXPECT_THAT(errors.get(), mentions("Runtime::wait inside", "Future::get inside"));
  EXPECT_EQ(get(a)[0], 5);
}

TEST_P(HostTasks, AnExceptionSpoilsOnlyTheBytesThatTheTaskWrites) {
  const auto a = rt.buffer<int>("a", 8), reader = ints("reader"), other = ints("other");
  const auto thrown = rt.host("throw", write(a.slice(0, 4)),
                              [](std::span<int> /*data*/) { throw OwnException{7}; });
  set(a.slice(4, 4), 1);
  add(a.slice(2, 4), reader);
  add(a.slice(4, 4), other);
  const auto skipped =
      rt.host("skipped", read(reader), [](std::span<const int> /*data*/) { FAIL(); });
  const auto writer = rt.host("runs", write(reader), [](std::span<int> /*data*/) { return 1; });

  EXPECT_THROW(thrown.get(), OwnException);
  EXPECT_THROW(skipped.get(), OwnException);
  EXPECT_EQ(writer.get(), 1);
  EXPECT_THROW(get(reader), OwnException);
  EXPECT_EQ(get(other), all(1));
  EXPECT_THROW(rt.wait(), OwnException);
  EXPECT_NO_THROW(rt.wait());
  rt.fill(a.slice(0, 4), 2);
  EXPECT_EQ(get(a), (Ints{2, 2, 2, 2, 1, 1, 1, 1}));
}

TEST_P(HostTasks, WaitThrowsEachCauseOnce) {
  const Token order = rt.token("order");
  for (const char* text : {"first", "second"}) {
    rt.host("throw", write(order), [=] { throw Error(text); });
  }
  for (const char* text : {"first", "second", "no error"}) {
    EXPECT_EQ(error_of([&] { rt.wait(); }), text);
  }
}

TEST_P(HostTasks, ASkippedTaskStillOrdersItsNeighbours) {
  const auto a = rt.buffer<int>("a", 8), bad = ints("bad"), sum = ints("sum");
  Latch latch;
  rt.fill(a, 1);
  rt.host("throw", write(bad), [opened = latch.opened()](std::span<int> /*data*/) {
    opened.wait();
    throw Error("bad");
  });
  launch("gated_add", read(a), read_write(sum));
  add(bad, a);
  rt.fill(a.slice(0, 4), 2);
  latch.open();
  EXPECT_TRUE(stays_pending(rt.download(a.slice(0, 4))));
  open_gate();
  EXPECT_EQ(get(sum), all(1));
  EXPECT_EQ(error_of([&] { rt.wait(); }), "bad");
}

TEST_P(HostTasks, CancelDropsWhatHasNotStarted) {
  const auto a = ints("a"), b = ints("b");
  std::atomic<bool> has_started = false;
  Latch latch;
  rt.host("running", overwrite(a), [&, opened = latch.opened()](std::span<int> data) {
    has_started = true;
    opened.wait();
    std::ranges::fill(data, 1);
  });
  add(a, b);
  const auto dropped = rt.host("dropped", read(a), [](std::span<const int> /*data*/) { FAIL(); });
  ASSERT_TRUE(eventually([&] { return has_started.load(); }));
  rt.cancel();
  latch.open();

  EXPECT_THAT(error_of([&] { dropped.get(); }), mentions("cancelled"));
  EXPECT_THAT(error_of([&] { get(b); }), mentions("cancelled"));
  EXPECT_EQ(get(a), all(1));
  EXPECT_NO_THROW(rt.wait());
}

TEST_P(HostTasks, AreSkippedAfterAFailureOnTheDevice) {
  const auto a = ints("a");
  launch("gated_set", write(a), 1);
  const auto reader = rt.host("reader", read(a), [](std::span<const int> /*data*/) { FAIL(); });
  next_status_error = CL_OUT_OF_RESOURCES;
  open_gate();
  EXPECT_THAT(error_of([&] { reader.get(); }), mentions("CL_OUT_OF_RESOURCES"));
  EXPECT_THAT(error_of([&] { rt.wait(); }), mentions("CL_OUT_OF_RESOURCES"));
  EXPECT_THAT(error_of([&] { get(a); }), mentions("CL_OUT_OF_RESOURCES"));
}

TEST_P(HostTasks, AFailureOnTheDeviceDuringANativeCallSpoilsItsOutput) {
  const auto a = ints("a"), b = ints("b");
  launch("gated_set", write(a), 1);
  const auto failed = rt.download(a);
  rt.native("slow", read(a), write(b), [&](cl_command_queue /*queue*/, cl_mem /*a*/, cl_mem /*b*/) {
    next_status_error = CL_OUT_OF_RESOURCES;
    open_gate();
    EXPECT_TRUE(becomes_ready(failed));
  });
  EXPECT_THAT(error_of([&] { get(b); }), mentions("CL_OUT_OF_RESOURCES"));
  EXPECT_THROW(rt.wait(), Error);
}

TEST_P(Overlap, ANativeTaskWaitsOnlyForItsInputs) {
  launch("gated_set", write(ints("stuck")), 1);
  EXPECT_TRUE(becomes_ready(rt.native("free", [](cl_command_queue /*queue*/) {})));
}

TEST_P(Overlap, AWaitingHostTaskHoldsBackOnlyItsDependants) {
  const auto a = rt.buffer<int>("a", 8), after = ints("after"), unrelated = ints("unrelated");
  Latch latch;
  rt.host("slow", write(a.slice(0, 4)), [opened = latch.opened()](std::span<int> data) {
    opened.wait();
    data[0] = 1;
  });
  add(a.slice(0, 4), after);
  rt.fill(a.slice(4, 4), 2);
  add(a.slice(4, 4), unrelated);
  const auto other =
      rt.host("other", read(unrelated), [](std::span<const int> data) { return data[0]; });
  const auto dependant = rt.download(after);

  ASSERT_TRUE(becomes_ready(other));
  EXPECT_EQ(other.get(), 2);
  EXPECT_FALSE(dependant.ready());
  latch.open();
  EXPECT_EQ(dependant.get(), (Ints{1, 0, 0, 0}));
}

TEST(Workers, HostTasksRunWhenTbbIsLimitedToOneThread) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 1);
  Bench bench;
  const auto a = bench.ints("a");
  bench.set(a, 1);
  EXPECT_TRUE(becomes_ready(bench.rt.host("runs", read(a), [](std::span<const int> /*data*/) {})));
}

}  // namespace
}  // namespace clweave::test
