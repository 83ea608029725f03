#pragma once

#include <functional>
#include <vector>

#include "runtime/plan/dag.h"

namespace clweave::plan {

struct ChainRules {
  /// Whether the task may share a kernel with these others.
  std::function<bool(Node task, const Nodes& others)> may_join;
  /// Whether the task alone keeps the device busy.
  std::function<bool(Node task)> fills_device;
};

/// Groups the tasks that one kernel can run item by item. Every task is in one group, and groups
/// come in an order in which they may run. No cost enters, so rounding is the same on every run.
/// Narrow tasks are joined only where nothing could have run beside them.
std::vector<Nodes> find_item_chains(const Dag& dag, const ChainRules& rules);

}  // namespace clweave::plan
