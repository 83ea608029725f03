// Gives a task's buffers their storage, at the moment that the task can start.
#pragma once

#include "runtime/exec/site.h"
#include "runtime/exec/task.h"
#include "runtime/plan/planner.h"

namespace clweave::exec {

void acquire_storage(Contents& contents, Sites& sites, const memory::StoragePool::Follows& follows);

/// Also finds the memory object for each use, and adds the storage's previous users to `demand`.
/// `follows` tells which of those cost the task nothing. Throws if the driver is out of memory.
void bind_storage(Task& task, Sites& sites, const memory::StoragePool::Follows& follows,
                  plan::Demand& demand);

/// OpenCL forbids writing one memory object while another over the same storage is in use, even on
/// other bytes. Whole uses conflict by their bytes anyway; this says whether a use needs more.
inline bool has_window_hazards(const Use& use) { return !use.window.empty() && !use.is_whole(); }

/// The hazards between windows.
graph::AccessMap<TaskId>& windows_of(const Use& use);

}  // namespace clweave::exec
