// Several devices, and more data than fits.
#include <set>

#include "tests/support/fixtures.h"

namespace clweave::test {
namespace {

constexpr std::size_t kTile = 1024;
constexpr std::size_t kTileBytes = kTile * sizeof(int);

std::set<std::size_t> devices_of(const Runtime& rt, const std::string& name) {
  std::set<std::size_t> devices;
  for (const TracedTask& task : rt.timeline()) {
    if (task.name == name) devices.insert(task.device.value());
  }
  return devices;
}

Options with_budget(std::size_t tiles) {
  Options options;
  options.memory_budget = tiles * kTileBytes;
  return options;
}

class TwoDevices : public testing::Test, public DriverSpy, public Bench {
 protected:
  explicit TwoDevices(const Options& options = {}) : Bench(best_device_twice(), options) {}
  ~TwoDevices() override { open_gate(); }

  template <class... Arguments>
  void launch_on(std::size_t device, const char* kernel, std::size_t items,
                 const Arguments&... arguments) {
    rt.launch(program.kernel(kernel).on(device), {items}, arguments...);
  }

  Buffer<int> a = rt.buffer<int>("a", kTile), b = rt.buffer<int>("b", kTile);
};

TEST_F(TwoDevices, OnlyMissingBytesMoveAndReadCopiesStayUntilAWrite) {
  launch_on(0, "set", kTile, overwrite(a), 1);
  launch_on(1, "add", 10, read(a.slice(3, 10)), read_write(b.slice(0, 10)));
  rt.wait();
  EXPECT_EQ(rt.counters().bytes_migrated, 10 * sizeof(int));
  for (int round = 0; round < 3; ++round) launch_on(1, "add", kTile, read(a), read_write(b));
  rt.wait();
  EXPECT_EQ(rt.counters().bytes_migrated, kTileBytes);
  launch_on(0, "set", 2, write(a.slice(20, 2)), 5);
  launch_on(1, "add", kTile, read(a), read_write(b));
  EXPECT_EQ(rt.download(b.slice(19, 4)).get(), (Ints{4, 8, 8, 4}));
  EXPECT_EQ(rt.counters().bytes_migrated, kTileBytes + 2 * sizeof(int));
}

TEST_F(TwoDevices, TheLaterOfTwoOverlappingWritesWins) {
  launch_on(1, "set", 3, overwrite(a.slice(0, 3)), 1);
  launch_on(0, "set", 3, overwrite(a.slice(2, 3)), 2);
  EXPECT_EQ(rt.download(a.slice(0, 6)).get(), (Ints{1, 1, 2, 2, 2, 0}));
  EXPECT_EQ(rt.counters().bytes_migrated, 0);
}

TEST_F(TwoDevices, IndependentLaunchesUseBoth) {
  std::vector<Buffer<int>> buffers;
  for (int i = 0; i < 8; ++i) {
    buffers.push_back(rt.buffer<int>("own", 1 << 16));
    rt.launch(program.kernel("gated_set"), {1 << 16}, overwrite(buffers.back()), i);
  }
  open_gate();
  for (int i = 0; i < 8; ++i) EXPECT_EQ(rt.download(buffers[i].slice(0, 4)).get(), all(i));
  EXPECT_EQ(devices_of(rt, "gated_set").size(), 2);
  EXPECT_EQ(rt.counters().bytes_migrated, 0);
}

TEST_F(TwoDevices, AWaitForOneDeviceHoldsBackNothingElse) {
  const auto c = ints("c");
  launch_on(0, "gated_set", kTile, overwrite(a), 1);
  launch_on(1, "add", kTile, read(a), read_write(b));
  launch_on(1, "set", 4, overwrite(c), 7);
  EXPECT_TRUE(becomes_ready(rt.download(c)));
  const auto sum = rt.download(b.slice(0, 4));
  EXPECT_TRUE(stays_pending(sum));
  open_gate();
  EXPECT_EQ(sum.get(), all(1));
}

TEST_F(TwoDevices, SpoiledBytesStayExactlyThoseWhenTheyMove) {
  launch_on(0, "set", kTile, overwrite(a), 1);
  rt.host("fail", write(a.slice(0, 2)), [](auto /*data*/) { throw Error("planted"); });
  launch_on(1, "set", 1, write(a), 3);
  EXPECT_EQ(error_of([&] { rt.download(a.slice(1, 4)).get(); }), "planted");
  EXPECT_EQ(rt.download(a.slice(2, 4)).get(), all(1));
  EXPECT_EQ(error_of([&] { rt.wait(); }), "planted");
}

TEST_F(TwoDevices, APinThatCannotHoldIsRefusedAtTheCall) {
  EXPECT_THAT(error_of([&] { launch_on(2, "set", 4, write(a), 1); }),
              mentions("set", "0 to 1, got 2"));
  rt.export_memory(a);
  EXPECT_THAT(error_of([&] { launch_on(1, "set", 4, write(a), 1); }),
              mentions("device 1", "exported"));
  launch_on(1, "set", kTile, overwrite(b), 2);
  rt.launch(program.kernel("add"), {kTile}, read(b), read_write(a));
  EXPECT_EQ(rt.download(a.slice(0, 4)).get(), all(2));
}

TEST_F(TwoDevices, ASamplerAndANativeTaskGetTheirDevicesObjects) {
  const Kernel pick =
      rt.compile(R"(kernel void pick(read_only image2d_t in, sampler_t how, global int* out) {
    *out = read_imagei(in, how, (int2)(1, 0)).x; })")
          .kernel("pick");
  const auto image = rt.image<int>("image", {2, 1}, {CL_R, CL_SIGNED_INT32});
  rt.upload(image, Ints{4, 9});
  rt.launch(pick.on(1), {1}, read(image), Sampler{}, write(a));
  const auto context =
      rt.native_on(1, "ask", read(a), [](cl_command_queue /*queue*/, cl_mem memory) {
        cl_context found = nullptr;
        clGetMemObjectInfo(memory, CL_MEM_CONTEXT, sizeof(cl_context), &found, nullptr);
        return found;
      });
  EXPECT_EQ(context.get(), rt.context(1));
  EXPECT_EQ(rt.download(a.slice(0, 1)).get(), Ints{9});
}

TEST_F(TwoDevices, ARecordingSpansThemAndLoopsOnTheFirst) {
  const auto flag = rt.buffer<int>("flag", 1);
  const Graph step = rt.record("step", [&](Recorder& r, const Param<int>& value) {
    const auto between = r.scratch<int>("between", kTile);
    r.launch(program.kernel("set").on(0), {kTile}, overwrite(between), value);
    r.launch(program.kernel("add").on(1), {kTile}, read(between), read_write(b));
  });
  rt.replay(step, 1);
  rt.wait();
  EXPECT_EQ(devices_of(rt, "add"), std::set<std::size_t>{1});
  rt.fill(flag, 1);
  EXPECT_EQ(rt.replay_while(flag, 3, step, 10).get(), 3);
  rt.replay(step, 100);
  EXPECT_EQ(rt.download(b.slice(0, 4)).get(), all(131));
}

TEST(Devices, AnImageOnASubDeviceWorksOrIsRefused) {
  Options options;
  options.devices = "cpu:1";
  Runtime rt(options);
  try {
    const auto image = rt.image<int>("photo", {2, 2}, {CL_R, CL_SIGNED_INT32});
    rt.upload(image, all(7));
    EXPECT_EQ(rt.download(image).get(), all(7));
  } catch (const Error& error) {
    EXPECT_THAT(error.what(), mentions("photo", "no images"));
  }
}

TEST(Devices, TheTimelineAndTheGraphNameThem) {
  Options options;
  options.trace = true;
  Bench bench(best_device_twice(), options);
  const auto a = bench.ints("a"), b = bench.ints("b");
  bench.rt.launch(bench.program.kernel("set").on(1), {4}, overwrite(a), 1);
  bench.rt.launch(bench.program.kernel("add").on(0), {4}, read(a), read_write(b));
  bench.rt.wait();
  const std::vector<TracedTask> tasks = bench.rt.timeline();
  EXPECT_LT(tasks[0].ended.value(), tasks[1].started.value());
  EXPECT_THAT(dot_of(bench.rt),
              mentions("device 0, queue", "device 1, queue", "gather a", "fetch a"));
  EXPECT_THAT(dumped(bench.rt, &Runtime::dump_trace), mentions("device 1, queue"));
  EXPECT_THAT(dumped(bench.rt, &Runtime::dump_report),
              mentions("device 1, ", "Between devices 16 B"));
}

TEST(Devices, ACpuSplitsIntoSubDevices) {
  if (std::thread::hardware_concurrency() < 2) GTEST_SKIP() << "there is only one core";
  Options options;
  options.devices = "cpu:1+1";
  Bench bench(options);
  ASSERT_EQ(bench.rt.device_names().size(), 2);
  const auto a = bench.ints("a");
  bench.rt.launch(bench.program.kernel("set").on(1), {4}, overwrite(a), 6);
  EXPECT_EQ(bench.get(a), all(6));
  options.devices = "cpu:9999+1";
  EXPECT_THAT(error_of([&] { Runtime rt(options); }), mentions("splitting", "9999+1"));
}

TEST(Budget, SlicesOfALargerBufferAreSweptThroughIt) {
  Bench bench(with_budget(4));
  const auto in = bench.rt.buffer<int>("in", 16 * kTile + 1),
             sum = bench.rt.buffer<int>("sum", 16 * kTile);
  bench.rt.upload(in, counting(in.size()));
  for (const std::size_t shift : {0, 1}) {
    for (std::size_t first = 0; first < sum.size(); first += kTile) {
      bench.rt.launch(bench.program.kernel("add"), {kTile}, read(in.slice(first + shift, kTile)),
                      read_write(sum.slice(first, kTile)));
    }
  }
  Ints expected(sum.size());
  for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = 2 * i + 1;
  EXPECT_EQ(bench.get(sum), expected);
  EXPECT_LE(bench.rt.counters().peak_bytes, 4 * kTileBytes);
  EXPECT_LE(bench.rt.counters().bytes_evicted, 2 * sum.size() * sizeof(int));
}

TEST(Budget, ATaskThatCannotFitIsRefusedAndNothingIsLost) {
  Bench bench(with_budget(3));
  const auto left = bench.rt.buffer<int>("left", 2 * kTile),
             right = bench.rt.buffer<int>("right", 2 * kTile);
  bench.rt.fill(left, 1);
  bench.rt.fill(right, 2);
  const Kernel add = bench.program.kernel("add");
  const auto complaint = mentions("add", "\"left\"", "\"right\"", "budget", "12288");
  EXPECT_THAT(error_of([&] { bench.rt.launch(add, {4}, read(left), overwrite(right)); }),
              complaint);
  const Graph graph = bench.rt.record("both", [&](Recorder& r) {
    r.fill(right, 9);
    r.launch(add, {4}, read(left), read_write(right));
  });
  EXPECT_THAT(error_of([&] { bench.rt.replay(graph); }), complaint);
  bench.rt.launch(add, {4}, read(left.slice(0, 4)), read_write(right));
  bench.rt.copy(right, left);
  EXPECT_EQ(bench.get(left.slice(2, 4)), (Ints{3, 3, 2, 2}));
}

TEST(Budget, ItTakesHoldInMidRunWithTasksHeldAndRunning) {
  Options options;
  options.memory_budget = 4 << 20;
  Bench bench(options);
  constexpr std::size_t kLarge = 1 << 18;
  const auto first = bench.rt.buffer<int>("first", kLarge),
             second = bench.rt.buffer<int>("second", kLarge);
  bench.rt.upload(first, counting(kLarge));
  bench.rt.upload(second, counting(kLarge));
  Latch latch;
  bench.rt.host("slow", read_write(first), [opened = latch.opened()](std::span<int> data) {
    opened.wait();
    data[0] = 50;
  });
  bench.rt.native(
      "slow too", write(second), [opened = latch.opened()](cl_command_queue queue, cl_mem to) {
        opened.wait();
        const int value = 7;
        clEnqueueFillBuffer(queue, to, &value, sizeof value, 0, sizeof value, 0, nullptr, nullptr);
      });
  bench.rt.launch(bench.program.kernel("add"), {kLarge}, read(first), read_write(second));
  std::vector<Buffer<int>> more;
  for (int i = 0; i < 8; ++i) {
    more.push_back(bench.rt.buffer<int>("more", kLarge));
    bench.rt.launch(bench.program.kernel("set"), {kLarge}, overwrite(more.back()), i);
  }
  EXPECT_EQ(bench.get(more[0].slice(0, 4)), all(0));
  latch.open();
  for (int i = 0; i < 8; ++i) EXPECT_EQ(bench.get(more[i].slice(5, 4)), all(i));
  EXPECT_EQ(bench.get(second.slice(0, 3)), (Ints{57, 2, 4}));
}

TEST(Budget, LaterTasksDoNotStarveALoop) {
  Bench bench(with_budget(3));
  std::vector<Buffer<int>> tiles(6);
  for (Buffer<int>& tile : tiles) tile = bench.rt.buffer<int>("tile", kTile);
  const auto flag = bench.rt.buffer<int>("flag", 1);
  const Kernel set = bench.program.kernel("set");
  const Graph step = bench.rt.record("step", [&](Recorder& r) {
    r.launch(set, Range{256}.local(32), write(tiles[0]), 7);
    r.launch(set, {1}, write(flag), 1);
  });
  bench.rt.fill(flag, 1);
  const auto rounds = bench.rt.replay_while(flag, 5, step);
  for (int i = 1; i < 6; ++i) bench.rt.launch(set, {kTile}, overwrite(tiles[i]), i);
  EXPECT_EQ(rounds.get(), 5);
  EXPECT_EQ(bench.get(tiles[0].slice(0, 4)), all(7));
  EXPECT_EQ(bench.get(tiles[5].slice(0, 4)), all(5));
}

TEST(Budget, AWaitingNativeTaskHoldsBackOnlyItsDependants) {
  Bench bench(with_budget(3));
  std::vector<Buffer<int>> tiles(8);
  for (Buffer<int>& tile : tiles) tile = bench.rt.buffer<int>("tile", kTile);
  Latch latch;
  bench.rt.native("slow", write(tiles[0]),
                  [opened = latch.opened()](cl_command_queue, cl_mem) { opened.wait(); });
  for (int i = 1; i < 8; ++i)
    bench.rt.launch(bench.program.kernel("set"), {kTile}, overwrite(tiles[i]), i);
  EXPECT_EQ(bench.get(tiles[7].slice(0, 4)), all(7));
}

TEST(Budget, ItCostsNothingUntilItIsNeeded) {
  Bench bench(with_budget(100));
  const auto a = bench.ints("a");
  for (int i = 0; i < 100; ++i) bench.set(a, i);
  EXPECT_EQ(bench.get(a), all(99));
  EXPECT_EQ(bench.rt.timeline().size(), 101);
}

}  // namespace
}  // namespace clweave::test
