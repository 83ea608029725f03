#include "tests/replay/fixtures.h"

#include <atomic>

namespace clweave::test {
namespace {

struct Planted {};

class Replays : public testing::TestWithParam<std::pair<Fusion, Mapping>>,
                public DriverSpy,
                public Bench {
 protected:
  Replays() : Bench(with(GetParam().first, GetParam().second)) {}
  ~Replays() override {
    open_gate();
    EXPECT_EQ(waits_for_unflushed_queues, 0);
  }

  [[nodiscard]] static bool overlaps() { return GetParam().second == Mapping::in_order_queues; }

  // Counts `left` down, and keeps the flag set while it is positive.
  Graph countdown(const Buffer<int>& left, const Buffer<int>& flag, const Buffer<int>& sum) {
    const Program loop = rt.compile(R"(
kernel void add_value(global int* sum, int value) { sum[get_global_id(0)] += value; }
kernel void count_down(global int* left, global int* flag) { *flag = --*left > 0; })");
    return rt.record("countdown", [&](Recorder& r) {
      r.launch(loop.kernel("add_value"), {4}, read_write(sum), read(left));
      r.launch(loop.kernel("count_down"), {1}, read_write(left), overwrite(flag));
    });
  }

  Kernel set_kernel = program.kernel("set");
  Kernel add_kernel = program.kernel("add");
};

INSTANTIATE_TEST_SUITE_P(Plans, Replays,
                         testing::Values(std::pair(Fusion::always, Mapping::in_order_queues),
                                         std::pair(Fusion::automatic, Mapping::out_of_order_queue),
                                         std::pair(Fusion::never, Mapping::serial)),
                         [](const auto& info) { return std::string(name_of(info.param.second)); });

TEST_P(Replays, RunTheLambdaOnceAndNoTaskUntilReplayed) {
  const auto a = ints("a");
  int calls = 0;
  const Graph graph = rt.record("set", [&](Recorder& r, const Param<int>& value) {
    ++calls;
    r.launch(set_kernel, {4}, write(a), value);
  });
  static_assert(!std::is_convertible_v<Param<int>, int> &&
                !std::is_constructible_v<bool, Param<int>>);
  EXPECT_EQ(get(a), all(0));
  rt.replay(graph, 3);
  EXPECT_EQ(get(a), all(3));
  rt.replay(graph, 4.0);
  EXPECT_EQ(get(a), all(4));
  EXPECT_EQ(calls, 1);
  rt.replay(rt.record("nothing", [](auto& /*recorder*/) {}));
}

TEST_P(Replays, TakeEveryKindOfTask) {
  const auto a = ints("a"), b = ints("b"), pinned = rt.pinned<int>("pinned", 4);
  const Token log = rt.token("log");
  Ints frozen{1, 2, 3, 4}, borrowed(4), seen;
  const Graph graph = rt.record("all", [&](Recorder& r, const Param<int>& value,
                                           const Slot<int>& out) {
    r.upload(a, frozen);
    r.upload_borrowed(b, borrowed);
    r.launch(add_kernel, {4}, read(a), read_write(b));
    r.fill(a.slice(0, 2), value);
    r.copy(a, {0, 1, 2, 2}, b, {2, 1, 2, 1});
    r.copy(b, pinned);
    r.host("scale", read_write(pinned), value, write(log),
           [&seen, own = std::make_unique<int>(10)](std::span<int> data, int given) {
             for (int& element : data) element *= *own;
             seen.push_back(given);
           });
    r.copy(pinned, a);
    r.native("move", read(a), overwrite(out), [](cl_command_queue queue, cl_mem from, cl_mem to) {
      clEnqueueCopyBuffer(queue, from, to, 0, 0, 4 * sizeof(int), 0, nullptr, nullptr);
    });
  });
  frozen.assign(4, -1);
  const auto out = ints("out");
  for (const int value : {7, 8}) {
    std::ranges::fill(borrowed, 100 * value);
    rt.replay(graph, value, out);
    EXPECT_EQ(get(out), (Ints{1000 * value + 10, 1000 * value + 20, 10 * value, 30}));
  }
  EXPECT_EQ(seen, (Ints{7, 8}));
}

TEST_P(Replays, DeriveRangesSlicesAndScratchFromTheirParameters) {
  const auto ones = rt.buffer<int>("ones", 9), sum = rt.buffer<int>("sum", 9);
  rt.fill(ones, 1);
  const Graph shrink =
      rt.record("shrink", [&](Recorder& r, const Param<int>& k, const Slot<int>& into) {
        const auto rest = into.size() - k;
        const auto t = r.scratch<int>("t", rest);
        r.launch(set_kernel, {rest}, overwrite(t).per_item(),
                 derive([](int step) { return step * step; }, k));
        r.launch(add_kernel, {into.size() - k}, read(t).per_item(),
                 read_write(into.slice(k, rest)).per_item());
        r.launch(add_kernel, Range{k / 2}.offset(k % 2), read(ones), read_write(into));
      });
  Ints expected(9);
  for (int k = 0; k <= 9; ++k) {
    rt.replay(shrink, k, sum);
    for (int i = k; i < 9; ++i) expected[i] += k * k;
    for (int i = 0; i < k / 2; ++i) ++expected[i + k % 2];
  }
  EXPECT_EQ(get(sum), expected);

  const Graph anywhere = rt.record("anywhere", [&](Recorder& r, const Param<Range>& range) {
    r.launch(set_kernel, range, write(sum), 5);
    r.launch(add_kernel, range, read(ones), read_write(sum));
  });
  rt.replay(anywhere, Range{4}.local(2).offset(1));
  std::fill_n(expected.begin() + 1, 4, 6);
  EXPECT_EQ(get(sum), expected);

  const Graph both = rt.record("both", [&](Recorder& r, const Param<int>& n) {
    r.launch(add_kernel, {n}, read(ones), read_write(sum));
    r.replay(anywhere, Range{n});
  });
  rt.replay(both, 2);
  std::fill_n(expected.begin(), 2, 6);
  EXPECT_EQ(get(sum), expected);
}

TEST_P(Replays, FindScratchZeroedEachTime) {
  const auto a = ints("a"), sum = ints("sum");
  set(a, 2);
  const Graph graph = rt.record("scratch", [&](Recorder& r) {
    for (int round = 0; round < 3; ++round) {
      const auto t = r.scratch<int>("t", 4);
      r.launch(add_kernel, {3}, read(a), read_write(t));
      r.launch(add_kernel, {4}, read(t), read_write(sum));
    }
  });
  for (int replay = 0; replay < 3; ++replay) rt.replay(graph);
  EXPECT_EQ(get(sum), (Ints{18, 18, 18, 0}));

  const Graph promise = rt.record("promise", [&](Recorder& r, const Param<int>& n) {
    r.launch(set_kernel, {n}, overwrite(r.scratch<int>("t", 4)), 1);
  });
  EXPECT_THAT(error_of([&] { rt.replay(promise, 0); }),
              mentions("an empty range cannot overwrite scratch"));
}

TEST_P(Replays, ShareScratchOnlyAlongDependencies) {
  const std::array data{ints("a"), ints("b")};
  const Graph copies = rt.record("two pipelines", [&](Recorder& r) {
    for (const auto& buffer : data) {
      Buffer<int> from = buffer;
      for (int stage = 0; stage < 5; ++stage) {
        const auto to =
            stage == 4 ? buffer : r.scratch<int>(&buffer == data.data() ? "left" : "right", 4);
        r.copy(from, to);
        from = to;
      }
    }
  });
  set(data[0], 1);
  set(data[1], 2);
  rt.replay(copies);
  EXPECT_EQ(get(data[0]), all(1));
  EXPECT_EQ(get(data[1]), all(2));
  if (GetParam().second == Mapping::serial) return;
  EXPECT_THAT(dot_of(copies),
              mentions("16 bytes: left x 2\\l", "16 bytes: right x 2\\l", "lane 1"));
}

TEST_P(Replays, OrderAgainstEagerTasksAndOverlapWhenIndependent) {
  const auto a = ints("a"), b = ints("b"), sum_a = ints("sum_a"), sum_b = ints("sum_b");
  const Graph graph =
      rt.record("twice", [&](Recorder& r, const Slot<int>& in, const Slot<int>& sum) {
        const auto t = r.scratch<int>("t", 4);
        r.copy(in, t);
        r.launch(add_kernel, {4}, read(t), read_write(sum));
        r.launch(add_kernel, {4}, read(in), read_write(sum));
      });
  set(b, 5);
  rt.wait();
  launch("gated_set", write(a), 3);
  rt.replay(graph, a, sum_a);
  set(a, 100);
  const auto late = rt.download(sum_a);
  rt.replay(graph, b, sum_b);
  const auto early = rt.download(sum_b);
  EXPECT_TRUE(!overlaps() || becomes_ready(early));
  EXPECT_FALSE(late.ready());
  open_gate();
  EXPECT_EQ(late.get(), all(6));
  EXPECT_EQ(early.get(), all(10));
}

TEST_P(Replays, GiveTheRightResultForAliasedSlots) {
  const auto data = rt.buffer<int>("data", 5), ones = ints("ones");
  set(ones, 1);
  const Graph graph =
      rt.record("aliased", [&](Recorder& r, const Slot<int>& x, const Slot<int>& y) {
        r.launch(add_kernel, {4}, read(ones).per_item(), read_write(x).per_item());
        r.launch(set_kernel, {2}, write(y).per_item(), 7);
        r.launch(add_kernel, {4}, read(ones).per_item(), read_write(x).per_item());
      });
  rt.replay(graph, data.slice(0, 4), data.slice(1, 4));
  EXPECT_EQ(get(data), (Ints{2, 8, 8, 2, 0}));
  rt.replay(graph, data, ones);
  EXPECT_EQ(get(data), (Ints{10, 16, 10, 4, 0}));
}

TEST_P(Replays, RefuseWrongArgumentsAndThenHaveDoneNothing) {
  const auto a = ints("a");
  const Graph graph =
      rt.record("step", [&](Recorder& r, const Param<int>& n, const Slot<int>& out) {
        r.launch(set_kernel, {4}, write(a), 12 / n);
        r.launch(set_kernel, {n}, overwrite(out).per_item(), 1);
      });
  const auto error = [&](const auto&... arguments) {
    return error_of([&] { rt.replay(graph, arguments...); });
  };
  EXPECT_THAT(error(4), mentions("replay of step", "expected 2 arguments, got 1"));
  EXPECT_THAT(error(a, 4), mentions("argument 1", "expected int, got a buffer of int"));
  EXPECT_THAT(error(4, rt.buffer<float>("f", 4)),
              mentions("argument 2", "expected a buffer of int"));
  EXPECT_THAT(error(2.5, a), mentions("argument 1", "int cannot hold 2.5"));
  EXPECT_THAT(error(-4, a), mentions("set", "expected a range", "{-4}"));
  EXPECT_THAT(error(0, a), mentions("divided by zero"));
  EXPECT_THAT(error(5, ints("b")),
              mentions("set, argument 1", "at least 5 elements", "argument 2 of step", "got 4"));
  EXPECT_THAT(error(3, ints("b")), mentions("at most 3 elements"));
  EXPECT_THAT(error(4, Buffer<int>()), mentions("argument 2", "empty handle"));
  EXPECT_THAT(error(4, rt.pinned<int>("p", 4)),
              mentions("set, argument 1", "pinned host buffer \"p\""));
  EXPECT_THAT(error_of([&] { rt.replay(Graph()); }), mentions("empty handle"));
  EXPECT_THAT(error_of([&] { Runtime().replay(graph, 4, a); }), mentions("another runtime"));
  EXPECT_EQ(get(a), all(0));
}

TEST_P(Replays, RefuseMisuseWhileRecording) {
  const auto a = ints("a");
  std::optional<Param<int>> escaped;
  Buffer<int> scratch;
  const Graph graph = rt.record("misuse", [&](Recorder& r, const Param<int>& n,
                                              const Slot<int>& slot) {
    escaped = n;
    scratch = r.scratch<int>("t", 4);
    EXPECT_THAT(error_of([&] { r.launch(set_kernel, {4}, write(slot), 0.5); }),
                mentions("int cannot hold 0.5"));
    EXPECT_THAT(error_of([&] { r.launch(set_kernel, Range{4}.local(3), write(a), n); }),
                mentions("do not divide"));
    EXPECT_THAT(error_of([&] { r.launch(set_kernel, {4}, n, n); }), mentions("got a Param of int"));
    EXPECT_THAT(error_of([&] { r.launch(set_kernel, {4}, write(scratch).part(2, 3), n); }),
                mentions("within the 4 elements"));
    EXPECT_THAT(error_of([&] { r.upload(a, Ints(3)); }), mentions("upload", "\"a\""));
    EXPECT_THAT(error_of([&] { rt.launch(set_kernel, {n}, write(a), 1); }),
                mentions("a Param outside its Recorder"));
    EXPECT_THAT(error_of([&] { rt.fill(slot, 1); }), mentions("belongs to a recording"));
  });
  EXPECT_THAT(error_of([&] { set(scratch, 1); }), mentions("\"t\" belongs to a recording"));
  EXPECT_THAT(
      error_of([&] { (void)rt.record("other", [&](Recorder& r) { r.fill(a, *escaped); }); }),
      mentions("only in the recording that it came from"));
  rt.replay(graph, 1, a);
  EXPECT_EQ(get(a), all(0));
}

TEST_P(Replays, JoinManyTilesThatEachReadAWholeBuffer) {
  constexpr int kTiles = 100;
  const std::array data{rt.buffer<int>("x", kTiles), rt.buffer<int>("y", kTiles)};
  rt.upload(data[0], counting(kTiles));
  const Graph graph = rt.record("tiles", [&](Recorder& r) {
    for (int task = 0; task < 3 * kTiles; ++task) {
      const int step = task / kTiles, tile = task % kTiles;
      r.launch(add_kernel, Range{1}.offset(tile), read(data[step % 2]),
               read_write(data[1 - step % 2]).part(tile, 1));
    }
  });
  rt.replay(graph);
  const Ints result = get(data[1]);
  for (int tile = 0; tile < kTiles; ++tile) ASSERT_EQ(result[tile], 3 * tile);
  const std::string plan = dot_of(graph);
  EXPECT_LT(std::ranges::count(plan, '>'), 12 * kTiles);
}

TEST_P(Replays, Nest) {
  const auto sum = rt.buffer<int>("sum", 8);
  Graph inner =
      rt.record("inner", [&](Recorder& r, const Param<int>& value, const Slot<int>& into) {
        const auto t = r.scratch<int>("t", into.size());
        r.launch(set_kernel, {into.size()}, overwrite(t).per_item(), 2 * value);
        r.launch(add_kernel, {into.size()}, read(t).per_item(), read_write(into).per_item());
      });
  const Graph outer =
      rt.record("outer", [&](Recorder& r, const Slot<int>& into, const Param<int>& value) {
        r.replay(inner, 1, sum);
        r.replay(inner, value + 1, into.slice(1, 2));
        r.replay(inner, value, sum.slice(value, 1));
      });
  inner = {};
  rt.replay(outer, sum.slice(4, 4), 3);
  EXPECT_EQ(get(sum), (Ints{2, 2, 2, 8, 2, 10, 10, 2}));
}

TEST_P(Replays, SkipOnlyWhatDependsOnSpoiledBytes) {
  const auto bad = ints("bad"), good = ints("good"), from_bad = ints("from_bad"),
             from_good = ints("from_good");
  const Graph graph = rt.record("two chains", [&](Recorder& r) {
    r.launch(set_kernel, {4}, overwrite(good).per_item(), 4);
    r.launch(add_kernel, {4}, read(good).per_item(), read_write(bad).per_item());
    r.launch(add_kernel, {4}, read(bad), read_write(from_bad));
    r.launch(add_kernel, {4}, read(ints("zeros")), read_write(from_good));
    r.launch(set_kernel, {2}, write(from_good), 9);
  });
  Latch latch;
  rt.host("fail", write(bad), [opened = latch.opened()](std::span<int> /*data*/) {
    opened.wait();
    throw Planted();
  });
  for (const bool is_known_yet : {false, true}) {
    rt.replay(graph);
    latch.open();
    EXPECT_THROW(get(from_bad), Planted) << is_known_yet;
    EXPECT_EQ(get(good), all(4));
    EXPECT_EQ(get(from_good), (Ints{9, 9, 0, 0}));
    rt.fill(good, 0);
  }
  EXPECT_THROW(rt.wait(), Planted);
  rt.fill(bad, 1);
  rt.fill(from_bad, 1);
  rt.replay(graph);
  EXPECT_EQ(get(from_bad), all(6));
}

TEST_P(Replays, LoopExactlyWhileTheFlagIsSet) {
  const auto left = rt.buffer<int>("left", 1), flag = rt.buffer<int>("flag", 1), sum = ints("sum");
  const Graph body = countdown(left, flag, sum);
  rt.fill(left, 40);
  EXPECT_EQ(rt.replay_while(flag, 100, body).get(), 0);
  rt.fill(flag, 1);
  EXPECT_EQ(rt.replay_while(flag, 0, body).get(), 0);
  const auto bounded = rt.replay_while(flag, 2, body);
  const auto early = rt.download(sum);
  const auto rest = rt.replay_while(flag, 1000, body);
  add(sum, sum);
  EXPECT_EQ(get(sum), all(40 * 41));
  EXPECT_EQ(early.get(), all(79));
  EXPECT_EQ(bounded.get(), 2);
  EXPECT_EQ(rest.get(), 38);
  EXPECT_THAT(error_of([&] { rt.replay_while(sum, 1, body); }),
              mentions("expected one element, got 4", "sum"));
}

TEST_P(Replays, LoopWithinALoop) {
  const auto left = rt.buffer<int>("left", 1), flag = rt.buffer<int>("flag", 1), sum = ints("sum");
  const Graph inner = countdown(left, flag, sum);
  const Graph outer =
      rt.record("outer", [&](Recorder& r, const Param<int>& most, const Slot<int>& again) {
        r.fill(left, 3);
        r.fill(flag, 1);
        r.replay_while(flag, most, inner);
        r.host("enough", read(sum), overwrite(again),
               [](std::span<const int> total, std::span<int> more) { more[0] = total[0] < 22; });
      });
  const auto again = rt.buffer<int>("again", 1);
  rt.fill(again, 1);
  EXPECT_EQ(rt.replay_while(again, 50, outer, 2, again).get(), 5);
  EXPECT_EQ(get(sum), all(25));
}

TEST_P(Replays, LoopsHoldNoWorkerAndNothingUnrelated) {
  std::vector<Future<std::size_t>> loops;
  const Graph body = rt.record("on the host", [&](Recorder& r, const Slot<int>& flag) {
    r.host("count down", read_write(flag), [](std::span<int> left) { --left[0]; });
  });
  Latch latch;
  const auto first = rt.buffer<int>("first", 1);
  rt.host("start", write(first), [opened = latch.opened()](std::span<int> left) {
    opened.wait();
    left[0] = 5;
  });
  for (int loop = 0; loop < 40; ++loop) {
    const auto flag = rt.buffer<int>("flag", 1);
    rt.copy(first, flag);
    loops.push_back(rt.replay_while(flag, 9, body, flag));
  }
  EXPECT_TRUE(!overlaps() || becomes_ready(rt.download(ints("unrelated"))));
  latch.open();
  for (const auto& loop : loops) EXPECT_EQ(loop.get(), 5);
}

TEST_P(Replays, ALoopEndsOnAFailureOrWhenCancelled) {
  const auto flag = rt.buffer<int>("flag", 1);
  std::atomic<int> rounds = 0;
  const Graph body = rt.record("body", [&](Recorder& r, const Param<int>& fails_at) {
    r.host("go on", read_write(flag), fails_at, [&](std::span<int> /*flag*/, int last) {
      if (++rounds == last) throw Planted();
    });
  });
  rt.fill(flag, 1);
  EXPECT_THROW(rt.replay_while(flag, 1000, body, 3).get(), Planted);
  EXPECT_THROW(get(flag), Planted);
  EXPECT_THROW(rt.wait(), Planted);
  EXPECT_EQ(rounds, 3);

  rt.fill(flag, 1);
  const auto endless = rt.replay_while(flag, ~std::size_t{0}, body, -1);
  EXPECT_TRUE(eventually([&] { return rounds > 10; }));
  rt.cancel();
  EXPECT_THAT(error_of([&] { endless.get(); }), mentions("cancelled"));
}

TEST_P(Replays, MayComeFromManyThreadsAndOutliveTheirHandles) {
  const auto ones = ints("ones"), shared = ints("shared");
  set(ones, 1);
  Graph graph = rt.record("count", [&](Recorder& r, const Slot<int>& own) {
    // Were another replay to come in between, `own` would get a wrong count.
    r.launch(set_kernel, {4}, write(shared), 0);
    r.launch(add_kernel, {4}, read(ones), read_write(shared));
    r.launch(add_kernel, {4}, read(shared), read_write(own));
  });
  std::vector<std::future<Ints>> threads(4);
  for (auto& thread : threads) {
    thread = std::async(std::launch::async, [this, graph] {
      const auto own = ints("own");
      for (int replay = 0; replay < 200; ++replay) rt.replay(graph, own);
      return get(own);
    });
  }
  graph = {};
  for (auto& thread : threads) EXPECT_EQ(thread.get(), all(200));
}

TEST(Graphs, OutliveTheirRuntimeAndDrawAnyName) {
  Graph graph;
  {
    Bench bench;
    const auto a = bench.ints("a");
    graph = bench.rt.record("say \"hi\" \\", [&](Recorder& r) {
      const auto t = r.scratch<int>("<t> &\n", 4);
      r.copy(a, t);
      r.host("caf\xC3\xA9", read(t), [](std::span<const int> /*data*/) {});
    });
    bench.rt.replay(graph);
  }
  EXPECT_THAT(dot_of(graph),
              mentions("digraph", R"(say \"hi\" \\)", R"(<t> &amp;\n)", "caf\xC3\xA9"));
}

TEST(Graphs, GiveEachBranchOfAForkALane) {
  Bench bench(with(Fusion::never, Mapping::in_order_queues));
  const auto root = bench.ints("root");
  const std::array branches{bench.ints("a"), bench.ints("b"), bench.ints("c")};
  const Graph graph = bench.rt.record("fork", [&](Recorder& r) {
    r.launch(bench.program.kernel("set"), {4}, overwrite(root), 2);
    for (const auto& branch : branches)
      r.launch(bench.program.kernel("add"), {4}, read(root), read_write(branch));
  });
  bench.rt.replay(graph);
  for (const auto& branch : branches) EXPECT_EQ(bench.get(branch), all(2));
  EXPECT_THAT(dot_of(graph), testing::AllOf(mentions("lane 2"), testing::Not(mentions("lane 3"))));
}

TEST(ValuesFromBuffers, ServeEagerLaunchesWithAndWithoutSource) {
  struct Pair {
    int a, b;
  };
  Runtime rt;
  const Program program = rt.compile(R"(
typedef struct { int a, b; } Pair;
kernel void mix_in(global int* x, int first, Pair pair, int last) { x[get_global_id(0)] += first + pair.b * last; })");
  const auto numbers = rt.buffer<int>("numbers", 3), x = rt.buffer<int>("x", 5);
  const auto pair = rt.buffer<Pair>("pair", 1);
  rt.upload(numbers, Ints{1, 20, 300});
  rt.fill(pair, {0, 2});
  const Kernel kernel = program.kernel("mix_in");
  rt.launch(kernel, {4}, read_write(x.slice(1, 4)), read(numbers.slice(1, 1)), read(pair), 5);
  EXPECT_EQ(rt.download(x).get(), (Ints{0, 30, 30, 30, 30}));
  const Kernel binary =
      rt.load_binary(rt.compile("kernel void k(global int* x, int v) { x[0] += v; }").binary())
          .kernel("k");
  const std::string refusal =
      error_of([&] { rt.launch(binary, {1}, read_write(x), read(numbers.slice(2, 1))); });
  // Some drivers keep no types in a binary, and a buffer is then a pointer.
  EXPECT_TRUE(refusal != "no error" || rt.download(x).get()[0] == 300) << refusal;

  EXPECT_THAT(error_of([&] { rt.launch(kernel, {4}, write(x), read(numbers), read(pair), 5); }),
              mentions("argument 2", "of one element, got 3"));
  EXPECT_THAT(error_of([&] {
                rt.launch(kernel, {4}, write(x), read(rt.buffer<float>("f", 1)), read(pair), 5);
              }),
              mentions("expected int", "\"f\" of float"));
}

}  // namespace
}  // namespace clweave::test
