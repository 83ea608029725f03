#pragma once

#include "runtime/api/state.h"
#include "runtime/exec/task.h"

namespace clweave::api {

/// Submits a launch with slices among its arguments; each has the bytes that the kernel is to
/// receive as its window. Aligned slices become sub-buffers. Others go to a twin of the kernel that
/// adds offsets to its pointers, or, where there is no twin, through aligned copies.
void submit_with_slices(State& state, exec::Task& task);

}  // namespace clweave::api
