#include <cstdio>
#include <fstream>
#include <iterator>

#include "tests/support/fixtures.h"
#include "tests/support/scoped_variable.h"

namespace clweave::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string contents_of(const std::string& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

TEST(Dot, ShowsQueuesReasonsAndTheEdgesThatCostAnEvent) {
  DriverSpy spy;
  Bench bench(with(Mapping::in_order_queues));
  const auto a = bench.ints("a"), b = bench.ints("b");
  bench.launch("gated_set", write(a), 1);
  bench.launch("gated_set", write(b), 1);
  bench.add(a, b);
  bench.set(a, 2);
  bench.set(a, 3);
  spy.open_gate();

  const std::string dot = dot_of(bench.rt);
  EXPECT_THAT(dot, mentions("digraph", "queue 0", "queue 1", "gated_set #1", "add #3"));
  EXPECT_THAT(dot, ContainsRegex("[01] -> 2\\[color=\"#d1342b\"[^;]*RAW"));
  EXPECT_THAT(dot, ContainsRegex("2 -> 3\\[[^;]*a: WAR"));
  EXPECT_THAT(dot, ContainsRegex("3 -> 4\\[[^;]*a: WAW"));
  EXPECT_THAT(dot, Not(HasSubstr("0 -> 1")));
}

TEST(Dot, KeepsTheEdgesOfFinishedTasks) {
  Bench bench;
  const auto a = bench.ints("a"), sum = bench.ints("sum");
  bench.set(a, 1);
  for (int i = 0; i < 40; ++i) {
    bench.add(a, sum);
    bench.rt.wait();
  }
  bench.set(a, 2);
  EXPECT_THAT(dot_of(bench.rt), ContainsRegex("\n1 -> 41\\[[^;]*a: WAR"));
}

TEST(Dot, HistoryIsBounded) {
  for (const bool trace : {false, true}) {
    Options options;
    options.trace = trace;
    Bench bench(options);
    EXPECT_THAT(dot_of(bench.rt), HasSubstr("no tasks"));
    const auto a = bench.ints("a");
    for (int i = 0; i < 102000; ++i) bench.set(a, i);
    EXPECT_THAT(dot_of(bench.rt),
                HasSubstr(trace ? "Tasks 2001 to 102000 of 102000" : "Tasks 1 to 1000 of 102000"));
  }
}

TEST(Dot, GraphvizShowsAnyNameAsItIs) {
  const std::string path = testing::TempDir() + "names.dot";
  {
    const ScopedVariable variable("CLWEAVE_DOT", path);
    Bench bench;
    const auto odd = bench.ints("\"é\" <b>&lt; \\N\nx\\");
    bench.set(odd, 1);
    bench.get(odd);
  }
  const ScopedVariable variable("GRAPH", path);
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  ASSERT_EQ(std::system(R"(dot -Tsvg -o "$GRAPH.svg" "$GRAPH")"), 0);
  EXPECT_THAT(contents_of(path + ".svg"),
              mentions("download &quot;é&quot; &lt;b&gt;&amp;lt; \\N<", ">x\\ #2<"));
}

TEST(Dot, AnUnwritablePathIsRefusedAtTheStart) {
  const ScopedVariable variable("CLWEAVE_DOT", testing::TempDir() + "missing/graph.dot");
  EXPECT_THAT(error_of([] { Runtime rt; }), mentions("CLWEAVE_DOT", "missing/graph.dot"));
}

}  // namespace
}  // namespace clweave::test
