#pragma once

#include <cstddef>
#include <vector>

#include "runtime/inspect/timeline.h"

namespace clweave::inspect {

/// Tasks that are drawn as one box, in program order.
using Fold = std::vector<const Node*>;

/// Puts the repeats of a task together, and no more than a readable graph needs. First come tasks
/// with the same name and buffers, then those whose names differ only in numbers, then any of one
/// family. Folds are in the order of their first tasks.
std::vector<Fold> fold_repeats(const Timeline& timeline);

}  // namespace clweave::inspect
