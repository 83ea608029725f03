#pragma once

#include <clweave/options.h>

#include <cstdint>
#include <iosfwd>

#include "runtime/inspect/history.h"

namespace clweave::inspect {

/// Draws the history for Graphviz. `task_count` includes the tasks that it has not kept.
void write_dot(std::ostream& out, const History& history, std::uint64_t task_count,
               Mapping mapping);

}  // namespace clweave::inspect
