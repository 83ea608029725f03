#include "runtime/plan/chain_cover.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/max_cardinality_matching.hpp>

#include <algorithm>
#include <numeric>
#include <queue>
#include <tuple>

namespace clweave::plan {
namespace {

// Each augmentation reads the whole graph, so a large one gets fewer, and a huge one none.
constexpr std::size_t kEdgesToRead = 2'000'000;

// The longest path from each task to the end.
template <class Weight>
std::vector<Duration> work_ahead(const Dag& dag, Weight weight) {
  std::vector<Duration> ahead(dag.size());
  for (Node task = dag.size(); task-- != 0;) {
    ahead[task] += weight(task);
    for (const Node earlier : dag.predecessors(task)) {
      ahead[earlier] = std::max(ahead[earlier], ahead[task]);
    }
  }
  return ahead;
}

// By task, its predecessor on its chain. Vertex n stands for task n as a successor, and vertex
// size + n for it as a predecessor.
Nodes match(const Dag& dag, std::span<const TaskCost> costs) {
  using Graph = boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS>;
  const std::size_t size = dag.size();
  const std::size_t none = boost::graph_traits<Graph>::null_vertex();
  const auto ahead = work_ahead(dag, [&](Node task) { return costs[task].time; });
  std::vector<Duration> finish(size);
  std::size_t edges = 0;
  for (Node task = 0; task < size; ++task) {
    for (const Node earlier : dag.predecessors(task)) {
      finish[task] = std::max(finish[task], finish[earlier]);
    }
    finish[task] += costs[task].time;
    edges += dag.predecessors(task).size();
  }

  // The tasks on the longest paths choose first, each the predecessor that ends last.
  Nodes by_path(size);
  std::iota(by_path.begin(), by_path.end(), 0);
  std::ranges::stable_sort(by_path, std::greater(), [&](Node task) {
    return finish[task] + ahead[task] - costs[task].time;
  });
  std::vector<std::size_t> mates(2 * size, none);
  for (const Node task : by_path) {
    std::size_t& mate = mates[task];
    for (const Node earlier : dag.predecessors(task)) {
      if (mates[size + earlier] != none) continue;
      if (mate == none || finish[earlier] >= finish[mate - size]) mate = size + earlier;
    }
    if (mate != none) mates[mate] = task;
  }

  if (std::size_t rounds = kEdgesToRead / (8 * (edges + size) + 1); rounds != 0) {
    Graph graph(2 * size);
    for (Node task = 0; task < size; ++task) {
      for (const Node earlier : dag.predecessors(task))
        boost::add_edge(task, size + earlier, graph);
    }
    boost::edmonds_augmenting_path_finder finder(graph, mates.data(),
                                                 get(boost::vertex_index, graph));
    while (rounds != 0 && finder.augment_matching()) --rounds;
    finder.get_current_matching(mates.data());
  }
  Nodes follows(size, kNoNode);
  for (Node task = 0; task < size; ++task) {
    if (mates[task] != none) follows[task] = mates[task] - size;
  }
  return follows;
}

// Wide tasks overlap with nothing, and in the program's order they find their data in the cache.
Nodes critical_path_first(const Dag& dag, std::span<const TaskCost> costs,
                          std::span<const Node> ranks) {
  const auto ahead = work_ahead(dag, [&](Node task) {
    return costs[task].is_narrow && costs[task].time >= kLightBelow ? costs[task].time : Duration();
  });
  std::vector<Nodes> successors(dag.size());
  std::vector<std::size_t> unmet(dag.size());
  using Entry = std::tuple<Duration, Node, Node>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> ready;
  for (Node task = 0; task < dag.size(); ++task) {
    for (const Node earlier : dag.predecessors(task)) successors[earlier].push_back(task);
    unmet[task] = dag.predecessors(task).size();
    if (unmet[task] == 0) ready.emplace(-ahead[task], ranks[task], task);
  }
  Nodes order;
  while (!ready.empty()) {
    order.push_back(std::get<2>(ready.top()));
    ready.pop();
    for (const Node next : successors[order.back()]) {
      if (--unmet[next] == 0) ready.emplace(-ahead[next], ranks[next], next);
    }
  }
  return order;
}

}  // namespace

std::vector<Guide> cover_with_chains(const Dag& dag, std::span<const TaskCost> costs,
                                     std::span<const Node> ranks) {
  const Nodes follows = match(dag, costs);
  std::vector<Guide> guides;
  Nodes place_of(dag.size());
  std::uint32_t chains = 0;
  for (const Node task : critical_path_first(dag, costs, ranks)) {
    place_of[task] = guides.size();
    Guide guide{task};
    for (const Node earlier : dag.predecessors(task)) {
      Guide& other = guides[place_of[earlier]];
      if (earlier == follows[task]) {
        guide.chain = other.chain;
        other.is_continued = true;
      } else if (std::max(costs[task].time, costs[earlier].time) >= kLightBelow) {
        other.is_awaited = true;  // Two light tasks share a lane instead.
      }
    }
    if (follows[task] == kNoNode) guide.chain = chains++;
    guides.push_back(guide);
  }
  return guides;
}

}  // namespace clweave::plan
