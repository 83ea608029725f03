#pragma once

#include <iosfwd>

#include "runtime/inspect/timeline.h"

namespace clweave::inspect {

/// Draws the task graph for Graphviz.
void write_dot(std::ostream& out, const Timeline& timeline);

}  // namespace clweave::inspect
