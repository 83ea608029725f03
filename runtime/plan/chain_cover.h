#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/plan/dag.h"
#include "runtime/plan/demand.h"

namespace clweave::plan {

struct TaskCost {
  Duration time{};
  /// It leaves room on the device for others.
  bool is_narrow = true;
};

/// What the whole graph tells about one task's lane.
struct Guide {
  Node task = 0;
  std::uint32_t chain = 0;
  /// Another task will follow it on its chain.
  bool is_continued = false;
  /// One on another chain will wait for it.
  bool is_awaited = false;
};

/// Covers the graph with as few chains as it can, which leaves the fewest edges between them, and
/// keeps the critical path on one. Returns the tasks in the order in which to submit them: those
/// with the most narrow work ahead first, and otherwise by `ranks`.
std::vector<Guide> cover_with_chains(const Dag& dag, std::span<const TaskCost> costs,
                                     std::span<const Node> ranks);

}  // namespace clweave::plan
