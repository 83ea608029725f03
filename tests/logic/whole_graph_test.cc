#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <bitset>
#include <numeric>

#include "runtime/plan/bundles.h"
#include "runtime/plan/chain_cover.h"
#include "runtime/plan/item_chains.h"
#include "runtime/plan/scratch_sharing.h"
#include "runtime/plan/tournament.h"

namespace clweave::plan {
namespace {

using std::chrono::microseconds;
using Edges = std::vector<Nodes>;  // By node, its predecessors.
constexpr Node kMostNodes = 60;
using Ancestors = std::vector<std::bitset<kMostNodes>>;

Node below(Node limit) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<Node>(0, limit));
}

Dag dag_of(const Edges& edges) {
  return {static_cast<Node>(edges.size()),
          [&](Node node, Nodes& earlier) { earlier = edges[node]; }};
}

Edges random_edges() {
  Edges edges(1 + below(kMostNodes));
  for (Node node = 1; node < edges.size(); ++node) {
    for (Node count = below(4); count != 0; --count)
      edges[node].push_back(node - 1 - below(std::min<Node>(node, 8)));
  }
  return edges;
}

Edges edges_of(const Dag& dag) {
  Edges edges;
  for (Node node = 0; node < dag.size(); ++node)
    edges.emplace_back(dag.predecessors(node).begin(), dag.predecessors(node).end());
  return edges;
}

Ancestors ancestors_of(const Edges& edges) {
  Ancestors all(edges.size());
  for (Node node = 0; node < edges.size(); ++node) {
    for (const Node earlier : edges[node]) (all[node] |= all[earlier]).set(earlier);
  }
  return all;
}

// Every node is in one group, and no edge leads to an earlier group.
Nodes check_order(const Edges& edges, const std::vector<Nodes>& groups) {
  Nodes group_of(edges.size(), kNoNode);
  for (Node group = 0; group < groups.size(); ++group) {
    for (const Node node : groups[group])
      RC_ASSERT(std::exchange(group_of[node], group) == kNoNode);
  }
  for (Node node = 0; node < edges.size(); ++node) {
    RC_ASSERT(group_of[node] != kNoNode);
    for (const Node earlier : edges[node]) RC_ASSERT(group_of[earlier] <= group_of[node]);
  }
  return group_of;
}

std::vector<Guide> cover(const Edges& edges, const std::vector<int>& times) {
  std::vector<TaskCost> costs;
  costs.reserve(times.size());
  for (const int time : times) costs.push_back({microseconds(time)});
  Nodes ranks(edges.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  return cover_with_chains(dag_of(edges), costs, ranks);
}

RC_GTEST_PROP(WholeGraph, DroppingEdgesKeepsEveryDependency, ()) {
  const Edges edges = random_edges();
  RC_ASSERT(ancestors_of(edges_of(dag_of(edges))) == ancestors_of(edges));
}

TEST(WholeGraph, DropsAnEdgeThatOthersImply) {
  EXPECT_EQ(edges_of(dag_of({{}, {0}, {1}, {0, 2, 2, 1}})), (Edges{{}, {0}, {1}, {2}}));
}

RC_GTEST_PROP(WholeGraph, ItemChainsMakeNoCycle, ()) {
  const Edges edges = random_edges();
  const auto coin = [](const auto&... /*tasks*/) { return below(4) != 0; };
  check_order(edges, find_item_chains(dag_of(edges), {coin, coin}));
}

TEST(WholeGraph, ATreeIsOneChainOnlyIfItsTasksAreWide) {
  const Dag tree = dag_of({{}, {}, {0, 1}, {2}});
  const auto yes = [](const auto&... /*tasks*/) { return true; };
  EXPECT_EQ(find_item_chains(tree, {yes, yes}), (Edges{{0, 1, 2, 3}}));
  EXPECT_EQ(find_item_chains(tree, {yes, [](Node /*task*/) { return false; }}),
            (Edges{{0}, {1}, {2, 3}}));
}

RC_GTEST_PROP(WholeGraph, BundlesKeepEveryEdgeWithinAStrandOrBetweenLaunches, ()) {
  const Edges edges = random_edges();
  std::vector<BundleCandidate> tasks(edges.size());
  for (BundleCandidate& task : tasks) {
    if (below(8) != 0) task.kernel = below(8) / 7;
    if (below(8) != 0) task.in_one_group = Duration(below(8) == 0 ? 50000 : 200);
    task.inputs.buffers = {below(7)};
  }
  const std::array kernels{BundleKernel{5, 0}, BundleKernel{2, 0}};
  std::vector<Nodes> launches;
  Nodes strand_of(edges.size());
  for (const Bundle& bundle : find_bundles(dag_of(edges), tasks, kernels, 1 + below(8))) {
    Nodes& members = launches.emplace_back();
    BundleInputs inputs;
    for (const Nodes& strand : bundle) {
      RC_ASSERT(std::ranges::is_sorted(strand));
      for (const Node task : strand) {
        RC_ASSERT(tasks[task].kernel == tasks[bundle[0][0]].kernel);
        RC_ASSERT(strand.size() == 1 || tasks[task].in_one_group.has_value());
        strand_of[task] = strand[0];
        members.push_back(task);
        inputs.add(tasks[task].inputs);
      }
    }
    const auto kernel = tasks[members[0]].kernel;
    const bool fits = kernel ? kernels[*kernel].takes(inputs) : members.size() == 1;
    RC_ASSERT(fits);
  }
  const Nodes launch_of = check_order(edges, launches);
  for (Node node = 0; node < edges.size(); ++node) {
    for (const Node earlier : edges[node])
      RC_ASSERT(launch_of[earlier] != launch_of[node] || strand_of[earlier] == strand_of[node]);
  }
}

TEST(WholeGraph, AForkSharesAWorkGroupOnlyIfItsBranchesAreLight) {
  const Dag fork = dag_of({{}, {0}, {0}, {0}, {1, 2, 3}});
  const auto bundles_at = [&](Duration each) {
    const std::vector<BundleCandidate> tasks(5, {0, each, {}});
    return find_bundles(fork, tasks, std::array{BundleKernel{}}, 100);
  };
  EXPECT_EQ(bundles_at(Duration(200)), (std::vector<Bundle>{{{0, 1, 2, 3, 4}}}));
  EXPECT_EQ(bundles_at(microseconds(25)), (std::vector<Bundle>{{{0}}, {{1}, {2}, {3}}, {{4}}}));
}

RC_GTEST_PROP(WholeGraph, ScratchPassesOnOnlyAlongDependencies, ()) {
  const Edges edges = random_edges();
  const Ancestors ancestors = ancestors_of(edges);
  std::vector<ScratchLife> lives;
  for (Node first = 0; first + 3 < edges.size(); first += 1 + below(3)) {
    const Node last = first + 1 + below(3);
    lives.push_back({.bytes = 1 + below(9),
                     .first_user = first,
                     .last_users = {first, last},
                     .live_from = first,
                     .live_until = last});
  }
  for (const std::size_t budget : {0, 1000}) {
    const auto blocks = share_scratch(dag_of(edges), lives, budget);
    for (std::size_t late = 0; late < lives.size(); ++late) {
      for (std::size_t early = 0; early < late; ++early) {
        if (blocks[early] != blocks[late]) continue;
        for (const Node user : lives[early].last_users) {
          const Node next = lives[late].first_user;
          RC_ASSERT(user < next && (budget == 0 || ancestors[next].test(user)));
        }
      }
    }
  }
}

RC_GTEST_PROP(WholeGraph, GuidesComeInAnOrderThatMayRunAndChainsFollowEdges, ()) {
  const Edges edges = random_edges();
  std::vector<int> times(edges.size());
  for (int& time : times) time = below(100);
  std::vector<Nodes> order;
  std::map<std::uint32_t, Node> tails;
  for (const Guide& guide : cover(edges, times)) {
    order.push_back({guide.task});
    if (tails.contains(guide.chain))
      RC_ASSERT(std::ranges::count(edges[guide.task], tails[guide.chain]) != 0);
    tails[guide.chain] = guide.task;
  }
  check_order(edges, order);
}

TEST(WholeGraph, TheCoverIsMinimalWhereGreedIsNot) {
  // Task 2 would take task 1, which is the only one that task 3 can follow.
  const auto guides = cover({{}, {}, {0, 1}, {1}}, {20, 30, 90, 20});
  EXPECT_EQ(std::ranges::max(guides, {}, &Guide::chain).chain, 1);
}

TEST(WholeGraph, TheCriticalPathGoesFirstAndStaysOnItsLane) {
  const auto guides = cover({{}, {0}, {0}, {2}}, {20, 30, 20, 20});
  EXPECT_THAT(guides, testing::ElementsAre(testing::FieldsAre(0, 0, true, true),
                                           testing::FieldsAre(2, 0, true, false),
                                           testing::FieldsAre(1, 1, false, false),
                                           testing::FieldsAre(3, 0, false, false)));
}

std::vector<int> play(Tournament& tournament, const std::vector<int>& times) {
  std::vector<int> trials(times.size());
  while (!tournament.is_decided()) {
    const std::size_t schedule = *tournament.next_trial();
    ++trials[schedule];
    tournament.report(schedule, microseconds(times[schedule]));
  }
  return trials;
}

TEST(Tournament, NeverTriesWhatItsLaunchesAloneRuleOut) {
  Tournament tournament({640, 1});
  EXPECT_EQ(play(tournament, {2600, 100}), (std::vector{0, 2}));
  EXPECT_EQ(tournament.leader(), 1);
}

TEST(Tournament, DropsBundlesThatLoseAndNoticesWhenTimesChange) {
  Tournament tournament({16, 1});
  EXPECT_EQ(play(tournament, {1000, 5000}), (std::vector{2, 2}));
  EXPECT_EQ(tournament.leader(), 0);
  int replays = 0;
  for (; !tournament.is_outdated() && replays < 1000; ++replays) {
    if (const auto tried = tournament.next_trial()) tournament.report(*tried, microseconds(70));
  }
  EXPECT_THAT(replays, testing::AllOf(testing::Gt(16), testing::Lt(100)));
}

}  // namespace
}  // namespace clweave::plan
