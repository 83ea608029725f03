#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "tests/support/fixtures.h"
#include "tests/support/scoped_variable.h"

namespace clweave::test {
namespace {

using Clock = std::chrono::steady_clock;
using Json = nlohmann::json;
using State = TracedTask::State;
using namespace std::chrono_literals;

Options traced(Mapping mapping = Mapping::automatic) {
  Options options = with(mapping);
  options.trace = true;
  return options;
}

TracedTask task_named(const Runtime& rt, const std::string& name) {
  for (const TracedTask& task : rt.timeline()) {
    if (task.name == name) return task;
  }
  throw std::runtime_error("no task " + name);
}

void expect_ordered_times(const TracedTask& task, Clock::time_point first, Clock::time_point last) {
  ASSERT_TRUE(task.called && task.queued && task.submitted && task.started && task.ended)
      << task.name;
  // The device's clock is known to within microseconds.
  const std::array times{first,         *task.called, *task.queued, *task.submitted,
                         *task.started, *task.ended,  last + 1ms};
  EXPECT_TRUE(std::ranges::is_sorted(times)) << task.name;
  EXPECT_EQ(task.state, State::done) << task.name;
}

class Trace : public testing::TestWithParam<Mapping>, public DriverSpy, public Bench {
 protected:
  Trace() : Bench(traced(GetParam())) {}
  ~Trace() override { open_gate(); }

  void run_one_of_each() {
    const auto large = rt.buffer<int>("large", 1 << 18);
    rt.upload(large, counting(large.size()));
    set(a, 1);
    rt.host("double", read(a), write(b), [](auto in, auto out) { out[0] = 2 * in[0]; });
    rt.native("move", read(b), write(a), [](cl_command_queue queue, cl_mem from, cl_mem to) {
      clEnqueueCopyBuffer(queue, from, to, 0, 0, sizeof(int), 0, nullptr, nullptr);
    });
    add(a, b);
    rt.copy(b, large.slice(0, 4));
    rt.download(large);
    rt.wait();
  }

  Buffer<int> a = ints("a"), b = ints("b");
};
INSTANTIATE_TEST_SUITE_P(, Trace, every_mapping(), mapping_name);

TEST_P(Trace, EveryTaskHasItsTimesOnTheHostsClock) {
  const auto first = Clock::now();
  run_one_of_each();
  const auto last = Clock::now();
  std::set<TracedTask::Kind> kinds;
  for (const TracedTask& task : rt.timeline()) {
    expect_ordered_times(task, first, last);
    kinds.insert(task.kind);
  }
  EXPECT_EQ(kinds.size(), 5);
  EXPECT_THAT(task_named(rt, "double").track, testing::StartsWith("worker"));
  EXPECT_THAT(task_named(rt, "move").track, testing::StartsWith("native queue"));
  EXPECT_EQ(task_named(rt, "stage large").track, "caller");
  EXPECT_EQ(task_named(rt, "upload large").bytes, 1 << 20);
  EXPECT_THAT(task_named(rt, "add").follows, testing::Contains(task_named(rt, "move").number));
}

TEST_P(Trace, EachLaunchOfALoopHasTimesOfItsOwn) {
  for (int i = 0; i < 300; ++i) add(a, b);
  rt.wait();
  std::set<Clock::time_point> starts;
  TracedTask::Time last_end;
  for (const TracedTask& task : rt.timeline()) {
    if (task.name != "add") continue;
    EXPECT_GE(task.started, std::exchange(last_end, task.ended));
    starts.insert(task.started.value());
  }
  EXPECT_EQ(starts.size(), 300);
  EXPECT_EQ(waits_for_unflushed_queues, 0);
}

TEST_P(Trace, TheJsonHasATrackAndAnEventForEachTaskAndArrowsInsideThem) {
  run_one_of_each();
  const Json trace = Json::parse(dumped(rt, &Runtime::dump_trace));
  std::map<int, std::string> tracks;
  std::map<int, std::vector<std::pair<double, double>>> spans;
  std::map<int, std::string> arrows;
  std::size_t complete = 0;
  for (const Json& event : trace["traceEvents"]) {
    if (event["name"] == "thread_name") tracks[event["tid"]] = event["args"]["name"];
    if (event["ph"] == "X") {
      ++complete;
      EXPECT_TRUE(tracks.contains(event["tid"]));
      EXPECT_EQ(event["ts"], event["args"]["started"]);
      EXPECT_LE(event["args"]["queued"], event["args"]["submitted"]);
      spans[event["tid"]].emplace_back(event["ts"], event["args"]["ended"]);
    } else if (event["ph"] == "s" || event["ph"] == "f") {
      arrows[event["id"]] += event["ph"];
      EXPECT_TRUE(std::ranges::any_of(spans[event["tid"]], [&](auto span) {
        return span.first <= event["ts"] && event["ts"] <= span.second;
      }));
    }
  }
  std::size_t edges = 0;
  for (const TracedTask& task : rt.timeline()) edges += task.follows.size();
  EXPECT_EQ(complete, rt.timeline().size());
  EXPECT_EQ(arrows.size(), edges);
  EXPECT_THAT(arrows, testing::Each(testing::Pair(testing::_, "sf")));
}

TEST_P(Trace, AnUnfinishedTaskHasNoTimes) {
  launch("gated_set", write(a), 1);
  const TracedTask task = task_named(rt, "gated_set");
  EXPECT_EQ(task.state, State::unfinished);
  EXPECT_FALSE(task.started || task.ended);
  EXPECT_THAT(dumped(rt, &Runtime::dump_trace),
              mentions(R"("missing":"queued, submitted, started, ended")", R"("ph":"i")"));
  EXPECT_THAT(dumped(rt, &Runtime::dump_report), mentions("Unfinished", "gated_set #1"));
}

TEST_P(Trace, ARunningHostTaskHasAStartAndNoEnd) {
  Latch latch;
  rt.host("slow", [opened = latch.opened()] { opened.wait(); });
  EXPECT_TRUE(eventually([&] { return task_named(rt, "slow").started.has_value(); }));
  EXPECT_FALSE(task_named(rt, "slow").ended);
}

TEST_P(Trace, ADriverThatGivesNoTimesGetsNoneInvented) {
  lacks_profiling_info = true;
  set(a, 1);
  rt.wait();
  const TracedTask task = task_named(rt, "set");
  EXPECT_EQ(task.state, State::done);
  EXPECT_FALSE(task.queued || task.submitted || task.started || task.ended);
  EXPECT_THAT(dumped(rt, &Runtime::dump_svg), mentions("Not timed by the driver"));
  EXPECT_THAT(dot_of(rt), mentions("not timed"));
}

TEST_P(Trace, FailedAndSkippedTasksShow) {
  rt.host("load", write(a), [](auto /*data*/) { throw std::runtime_error("no such file"); });
  add(a, b);
  EXPECT_THROW(rt.wait(), std::runtime_error);
  next_launch_error = CL_OUT_OF_RESOURCES;
  set(a, 1);
  EXPECT_THROW(rt.wait(), Error);

  EXPECT_EQ(task_named(rt, "load").state, State::failed);
  EXPECT_EQ(task_named(rt, "add").state, State::skipped);
  EXPECT_EQ(task_named(rt, "add").failure, "no such file");
  EXPECT_EQ(task_named(rt, "set").state, State::failed);
  EXPECT_FALSE(task_named(rt, "set").started);
  EXPECT_THAT(dot_of(rt), mentions("failed: no such file", "skipped"));
  EXPECT_THAT(dumped(rt, &Runtime::dump_report), mentions("Failed: 2 tasks", "Skipped: "));
}

TEST_P(Trace, AFailureOnTheDeviceShows) {
  next_status_error = CL_OUT_OF_RESOURCES;
  set(a, 1);
  EXPECT_THROW(rt.wait(), Error);
  EXPECT_EQ(task_named(rt, "set").state, State::failed);
}

TEST(Timeline, ALoopsTasksAreOnTheCriticalPathUnderTheirOwnNames) {
  Options options = traced();
  options.fusion = Fusion::always;
  Bench bench(options);
  const auto flag = bench.rt.buffer<int>("flag", 1);
  const auto a = bench.ints("a"), sum = bench.ints("sum");
  const Graph step = bench.rt.record("step", [&](Recorder& r) {
    r.launch(bench.program.kernel("set"), {4}, overwrite(a).per_item(), 1);
    r.launch(bench.program.kernel("add"), {4}, read(a).per_item(), read_write(sum).per_item());
  });
  bench.rt.fill(flag, 1);
  bench.rt.replay_while(flag, 3, step);
  bench.rt.host("rest", read(sum), [](auto /*data*/) { std::this_thread::sleep_for(50ms); }).get();
  bench.rt.wait();
  EXPECT_EQ(task_named(bench.rt, "while flag: step").kind, TracedTask::Kind::loop);
  EXPECT_EQ(task_named(bench.rt, "fused: set, add").kind, TracedTask::Kind::kernel);
  const std::vector<TracedTask> tasks = bench.rt.timeline();
  EXPECT_TRUE(std::ranges::any_of(tasks, [&](const TracedTask& task) {
    return task.is_on_critical_path &&
           task.number > task_named(bench.rt, "while flag: step").number && task.name != "rest" &&
           task.name != "download sum";
  }));
}

TEST(Timeline, WithoutATraceItSaysSo) {
  Bench bench;
  bench.set(bench.ints("a"), 1);
  bench.rt.wait();
  EXPECT_FALSE(task_named(bench.rt, "set").started);
  EXPECT_THAT(dumped(bench.rt, &Runtime::dump_report), mentions("Options::trace", "launches 1,"));
  EXPECT_TRUE(Json::accept(dumped(bench.rt, &Runtime::dump_trace)));
}

TEST(Timeline, BytesAreCountedAlikeWhetherMemoryIsSharedOrNot) {
  for (const bool has_own_memory : {false, true}) {
    DriverSpy spy;
    spy.has_own_memory = has_own_memory;
    Runtime rt;
    const auto large = rt.buffer<int>("large", 1 << 18), small = rt.buffer<int>("small", 10);
    rt.upload(large, counting(large.size()));
    rt.upload(small, counting(10));
    rt.copy(small, large.slice(0, 10));
    rt.download(large);
    rt.download(small.slice(0, 3));
    rt.wait();
    EXPECT_EQ(rt.counters().bytes_uploaded, (1 << 20) + 40);
    EXPECT_EQ(rt.counters().bytes_downloaded, (1 << 20) + 12);
    EXPECT_EQ(rt.counters().bytes_copied, 40);
  }
}

TEST(Timeline, EachRuntimeOfAProcessKeepsItsFile) {
  const std::string path = testing::TempDir() + "several runs";
  const ScopedVariable variable("CLWEAVE_TRACE", path + ".json");
  {
    const Runtime idle;
    Bench last;
    last.set(last.ints("of the last"), 1);
    Bench first;
    first.set(first.ints("of the first"), 1);
  }
  EXPECT_THAT(Json::parse(std::ifstream(path + ".json")).dump(), mentions("of the last", R"("X")"));
  EXPECT_THAT(Json::parse(std::ifstream(path + ".1.json")).dump(), mentions("of the first"));
}

TEST(Timeline, AnUnwritablePathIsRefusedAtTheStart) {
  const ScopedVariable variable("CLWEAVE_TRACE", testing::TempDir() + "missing/run.json");
  EXPECT_THAT(error_of([] { Runtime rt; }), mentions("CLWEAVE_TRACE", "missing/run.json"));
}

TEST(Timeline, GraphvizAndParsersTakeAnyName) {
  const std::string name = "\"é\" <b>&lt;]]> \\N\n\x01\xE9\xFF\xEF\xBF\xBF\\";
  const std::string path = testing::TempDir() + "any name";
  const ScopedVariable file("FILE", path);
  for (const char* ending : {".json", ".svg", ".txt"}) {
    const ScopedVariable trace("CLWEAVE_TRACE", path + ending), dot("CLWEAVE_DOT", path + ".dot");
    Runtime rt;
    const auto buffer = rt.buffer<int>(name, 4);
    // Enough to be folded, the second time.
    for (int i = 0; i < (ending[1] == 's' ? 30 : 1); ++i) {
      rt.host(name, write(buffer), [](auto /*data*/) {});
    }
    rt.host(name, [&] { throw std::runtime_error(name); });
    EXPECT_THROW(rt.wait(), std::runtime_error);
  }
  EXPECT_THAT(Json::parse(std::ifstream(path + ".json")).dump(),
              mentions(R"(\"é\" <b>&lt;]]> \\N\n)"));
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  EXPECT_EQ(std::system(R"(set -e; for graph in "$FILE"*.dot; do
      dot -Tsvg "$graph" 2>"$FILE.log" | xmllint --nonet --noout -; test ! -s "$FILE.log"; done
      xmllint --xpath 'string(/)' "$FILE.svg" | grep -qF '"é" <b>&lt;]]> \N'
      grep -q "Time by task" "$FILE.txt")"),
            0);
}

}  // namespace
}  // namespace clweave::test
