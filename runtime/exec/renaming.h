#pragma once

#include "runtime/exec/buffer_record.h"
#include "runtime/exec/held_tasks.h"
#include "runtime/memory/pools.h"
#include "runtime/plan/planner.h"

namespace clweave::exec {

/// Called before a buffer is overwritten whole. If slow tasks still read it, gives it other
/// contents, so that the writer need not wait for them. Returns whether it did. A buffer has three
/// versions at most; after that the writer waits for the readers of the oldest.
bool rename_if_read(BufferRecord& buffer, const HeldTasks& held, const plan::Planner& planner,
                    const memory::Pools& pools);

}  // namespace clweave::exec
