#include "runtime/plan/dag.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "runtime/graph/access_map.h"

namespace clweave::plan {
namespace {

// How many edges a search may follow, beyond a few for each node that it starts from.
constexpr std::size_t kSearchEdges = 64;

}  // namespace

Dag::Dag(Node size, const std::function<void(Node, Nodes&)>& find) : successor_counts_(size) {
  std::vector<std::pair<Node, Node>> edges;
  std::vector<std::size_t> first_edge{0};
  std::vector<Node> reached_from(size, kNoNode);
  Nodes earlier;
  Nodes queue;
  for (Node node = 0; node < size; ++node) {
    earlier.clear();
    find(node, earlier);
    std::ranges::sort(earlier, std::greater());
    earlier.erase(std::unique(earlier.begin(), earlier.end()), earlier.end());

    // A predecessor that another one reaches needs no edge.
    queue = earlier;
    std::size_t budget = earlier.size() < 2 ? 0 : kSearchEdges + 4 * earlier.size();
    for (std::size_t next = 0; next < queue.size() && budget != 0; ++next) {
      const Node from = queue[next];
      for (std::size_t edge = first_edge[from];
           edge < first_edge[from + 1] && budget != 0 && edges[edge].second >= earlier.back();
           ++edge, --budget) {
        const Node ancestor = edges[edge].second;
        if (std::exchange(reached_from[ancestor], node) != node) queue.push_back(ancestor);
      }
    }
    for (const Node predecessor : earlier) {
      if (reached_from[predecessor] == node) continue;
      edges.emplace_back(node, predecessor);
      ++successor_counts_[predecessor];
    }
    first_edge.push_back(edges.size());
  }
  graph_ = {boost::edges_are_sorted, edges.begin(), edges.end(), size};
}

Dag Dag::of_hazards(Node size, const std::function<void(Node, std::vector<Access>&)>& find) {
  std::unordered_map<std::uint32_t, graph::AccessMap<Node>> buffers;
  std::vector<Access> accesses;
  // By node, the latest one that depends on it.
  std::vector<Node> followed_by(size, kNoNode);
  return {
      size, [&](Node node, Nodes& earlier) {
        accesses.clear();
        find(node, accesses);
        for (const Access& access : accesses) {
          buffers.try_emplace(access.buffer, kUnbounded)
              .first->second.find_hazards(
                  access.bytes, access.mode,
                  [&](Node other, graph::Hazard /*hazard*/) { earlier.push_back(other); });
        }
        for (const Node other : earlier) followed_by[other] = node;
        for (const Access& access : accesses) {
          buffers.at(access.buffer).record(access.bytes, access.mode, node, [&](Nodes& readers) {
            // A writer that follows a later reader need not follow that one's predecessors.
            const Nodes all = readers;
            std::erase_if(readers, [&](Node reader) {
              return std::ranges::binary_search(all, followed_by[reader]);
            });
          });
        }
      }};
}

Nodes Dag::near_ancestors(Node node) const {
  Nodes found{node};
  std::size_t budget = kSearchEdges;
  for (std::size_t next = 0; next < found.size() && budget != 0; ++next) {
    for (const Node ancestor : predecessors(found[next])) {
      if (budget == 0) break;
      --budget;
      if (std::ranges::find(found, ancestor) == found.end()) found.push_back(ancestor);
    }
  }
  found.erase(found.begin());
  return found;
}

Dag Dag::contracted(std::span<const Nodes> groups) const {
  Nodes group_of(size());
  for (Node group = 0; group < groups.size(); ++group) {
    for (const Node member : groups[group]) group_of[member] = group;
  }
  return {static_cast<Node>(groups.size()), [&](Node group, Nodes& earlier) {
            for (const Node member : groups[group]) {
              for (const Node predecessor : predecessors(member)) {
                if (group_of[predecessor] != group) earlier.push_back(group_of[predecessor]);
              }
            }
          }};
}

}  // namespace clweave::plan
