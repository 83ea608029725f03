#include "runtime/plan/item_chains.h"

#include <algorithm>

namespace clweave::plan {

// A group stands where its last task does. It may move down to a new task as long as nothing
// outside it has followed it.
std::vector<Nodes> find_item_chains(const Dag& dag, const ChainRules& rules) {
  std::vector<Nodes> groups(dag.size());  // By their last tasks.
  Nodes last_of(dag.size());
  std::vector<bool> is_closed(dag.size());
  Nodes joined;
  for (Node task = 0; task < dag.size(); ++task) {
    Nodes& group = groups[task];
    const auto predecessors = dag.predecessors(task);
    for (const Node predecessor : predecessors) {
      const Node last = last_of[predecessor];
      if (is_closed[last] || groups[last].empty()) continue;
      is_closed[last] = true;
      const bool is_in_line = predecessors.size() == 1 && dag.successor_count(predecessor) == 1;
      if (!is_in_line && !rules.fills_device(task)) continue;
      joined = group;
      joined.insert(joined.end(), groups[last].begin(), groups[last].end());
      if (!rules.may_join(task, joined)) continue;
      group = joined;
      groups[last] = {};
    }
    group.push_back(task);
    std::ranges::sort(group);
    for (const Node member : group) last_of[member] = task;
  }
  std::erase_if(groups, [](const Nodes& group) { return group.empty(); });
  return groups;
}

}  // namespace clweave::plan
