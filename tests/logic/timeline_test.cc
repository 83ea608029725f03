// The analysis and the pictures, on made-up runs.
#include "runtime/inspect/timeline.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <sstream>

#include "runtime/inspect/analysis.h"
#include "runtime/inspect/dot.h"
#include "runtime/inspect/folding.h"
#include "runtime/inspect/report.h"
#include "runtime/inspect/svg.h"

namespace clweave::inspect {
namespace {

using graph::Hazard;
using testing::HasSubstr;
using Kind = TracedTask::Kind;
using Microseconds = std::chrono::microseconds;

Edge reads(std::uint64_t from, const char* buffer) {
  return {from, Hazard::read_after_write, false, buffer};
}
Edge reuses(std::uint64_t from, const char* buffer) {
  return {from, Hazard::write_after_read, false, buffer};
}

class MadeUpRun : public testing::Test {
 protected:
  /// Times are in microseconds. All was called at 0.
  Node& add(const std::string& name, int start, int end, std::initializer_list<Edge> edges = {},
            Kind kind = Kind::kernel) {
    Node& node = record_.history.add(++record_.task_count, name, kind);
    node.called = Clock::time_point();
    node.started = *node.called + Microseconds(start);
    node.ended = *node.called + Microseconds(end);
    node.state = TracedTask::State::done;
    node.track = "queue 0";
    node.edges = edges;
    return node;
  }
  [[nodiscard]] Timeline timeline() const { return Timeline(record_); }
  [[nodiscard]] std::string report() const { return report_of(timeline()); }
  [[nodiscard]] std::string drawn(void (*write)(std::ostream&, const Timeline&)) const {
    std::ostringstream out;
    write(out, timeline());
    return out.str();
  }

 private:
  Record record_{History(true), 0, {}, {"a device"}, Mapping::in_order_queues};
};

TEST_F(MadeUpRun, TheCriticalPathIsTheLongestByTime) {
  add("split", 0, 100);
  add("short", 100, 200, {reads(1, "a")});
  add("short", 200, 300, {reads(2, "b")});
  add("long", 300, 700, {reads(1, "a")});
  add("join", 700, 800, {reads(3, "b"), reads(4, "c")});
  EXPECT_THAT(report(), HasSubstr("Critical path: 600 µs in 3 tasks"));
  EXPECT_THAT(report(), HasSubstr("1.00 achieved, 1.33 possible"));
  EXPECT_THAT(report(), testing::ContainsRegex("200 µs +2 +100 µs +100 µs +100 µs  short"));
  EXPECT_THAT(report(), HasSubstr("No false dependency"));
  EXPECT_THAT(drawn(write_dot),
              testing::ContainsRegex("3\\[color=\"#1f4fbf\"[^;]*long #4.n400 µs"));
  EXPECT_THAT(drawn(write_dot), testing::Not(testing::ContainsRegex("#1f4fbf[^;]*short")));
}

TEST_F(MadeUpRun, TheCostliestFalseDependencyIsFoundBesideAnEquallyLongChain) {
  for (const char* buffer : {"left", "right"}) {
    const std::uint64_t first = add("make", 0, 100).number;
    add("use", 100, 400, {reads(first, buffer)});
    add("make", 400, 500, {reuses(first + 1, buffer)});
    add("use", 500, 800, {reads(first + 2, buffer)});
    add("log", 800, 820, {reuses(first + 3, "minor")});
  }
  EXPECT_THAT(report(), HasSubstr("buffer \"left\" adds 400 µs"));
  EXPECT_THAT(report(), HasSubstr("make #3 waits for use #2 (WAR)"));
  EXPECT_THAT(report(), HasSubstr("2.00 achieved"));
}

TEST_F(MadeUpRun, NeitherATokenNorAnEdgeBesideATrueOneIsFalse) {
  add("step", 0, 100);
  add("step", 100, 200, {reads(1, "odd"), reuses(1, "even")});
  add("save", 200, 300, {{2, Hazard::write_after_write, true, "file"}});
  EXPECT_FALSE(costliest_false_dependency(timeline()));
}

TEST_F(MadeUpRun, ItIsBoundByWhatIsBusiest) {
  add("kernel", 0, 600);
  EXPECT_THAT(report(), HasSubstr("Bound by kernels"));
  add("upload", 0, 1000, {}, Kind::transfer);
  EXPECT_THAT(report(), HasSubstr("Bound by transfers"));
  add("decode", 0, 1100, {}, Kind::host);
  EXPECT_THAT(report(), HasSubstr("Bound by host tasks"));
  for (int start = 1100; start < 3000; start += 8) add("tiny", start, start + 5);
  EXPECT_THAT(report(), HasSubstr("Bound by launches"));
}

TEST_F(MadeUpRun, TheProgramsOwnPausesAreNoLaunches) {
  add("kernel", 0, 1000);
  Node& late = add("kernel", 9000, 10000);
  late.called = late.started;
  EXPECT_THAT(report(), HasSubstr("Mostly idle, and otherwise bound by kernels"));
  EXPECT_THAT(report(), HasSubstr("80%  nothing was submitted"));
  EXPECT_THAT(drawn(write_svg), HasSubstr("<title>8.00 ms</title>"));
}

TEST_F(MadeUpRun, ADriversCompilerIsNoLaunch) {
  add("first", 80'000, 81'000);
  EXPECT_THAT(report(), HasSubstr("Bound by stalls"));
  EXPECT_THAT(report(), HasSubstr("80.0 ms, came before first #1"));
}

TEST_F(MadeUpRun, TransfersOfManyBuffersAreOneFamily) {
  for (char letter = 'A'; letter <= 'z'; ++letter)
    add(std::string("upload ") + letter, 0, 10, {}, Kind::transfer);
  EXPECT_THAT(report(), testing::ContainsRegex(" 58 .* upload \\*"));
  EXPECT_THAT(drawn(write_dot), HasSubstr("upload * x 58"));
}

TEST(History, ManyEdgesShortenIt) {
  History history(true);
  for (std::uint64_t number = 1; number <= 1000; ++number) {
    history.add(number, "task", Kind::kernel).edges.resize(1000, reads(1, "a"));
  }
  EXPECT_EQ(history.nodes.size(), History::kMostEdges / 1000 + 1);
}

TEST_F(MadeUpRun, TasksThatOverlapGetTracksOfTheirOwn) {
  add("a", 0, 20);
  add("b", 10, 30);
  add("c", 20, 40);
  const Timeline run = timeline();
  const std::vector<Track> tracks = run.tracks();
  ASSERT_EQ(tracks.size(), 2);
  EXPECT_EQ(tracks[0].tasks.size(), 2);
  EXPECT_EQ(tracks[1].name, "queue 0 (2)");
}

TEST_F(MadeUpRun, RepeatsFoldAndPicturesStaySmall) {
  for (int i = 0; i < 10000; ++i) {
    const Node& make = add("make", 20 * i, 20 * i + 10, {reuses(2 * i, "a")});
    add("use", 20 * i + 10, 20 * i + 20, {reads(make.number, "a")}).buffers =
        "out" + std::to_string(i);
  }
  add("use", 0, 1).state = TracedTask::State::failed;
  EXPECT_EQ(fold_repeats(timeline()).size(), 3);
  EXPECT_THAT(drawn(write_dot), HasSubstr("use x 10000\\n(out*)\\n100 ms, 10.0 µs each"));
  EXPECT_THAT(drawn(write_dot), testing::ContainsRegex("1 -> 0\\[[^;]*a: WAR[^;]*dotted"));
  EXPECT_LT(drawn(write_svg).size(), 300'000);
}

TEST_F(MadeUpRun, AGraphThatDoesNotFoldIsCut) {
  for (int i = 0; i < 2000; ++i) add("kernel" + std::to_string(i), i, i + 1);
  add("late", 0, 1).state = TracedTask::State::failed;
  EXPECT_THAT(drawn(write_dot), HasSubstr("The first 300 of 2001 boxes"));
  EXPECT_THAT(drawn(write_dot), HasSubstr("late #2001"));
}

TEST(DeviceClock, FollowsADriftThroughLateSamples) {
  for (const double drift : {-19e-6, 0.0, 200e-6}) {
    const auto on_device = [&](Duration time) {
      return Duration(1'700'000'000'000'000'000 + std::llround(time.count() * (1 + drift)));
    };
    std::minstd_rand random;
    std::vector<DeviceClock::Sample> samples;
    for (int i = 0; i < 1000; ++i) {
      const Duration before = Microseconds(10'000 * i);
      const Duration lateness(i % 100 == 0 ? 2'000'000 : random() % 5000);
      samples.push_back({Clock::time_point(before), on_device(before + lateness)});
    }
    const DeviceClock clock(samples);
    for (const DeviceClock::Sample& sample : samples)
      EXPECT_GE(clock.on_host(sample.queued), sample.before);
    for (const Duration time : {Microseconds(0), Microseconds(10'000'000)}) {
      EXPECT_NEAR(clock.on_host(on_device(time)).time_since_epoch().count(), time.count(), 3000);
    }
  }
}

}  // namespace
}  // namespace clweave::inspect
