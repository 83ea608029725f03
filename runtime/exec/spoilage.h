// Which bytes a failure has made meaningless. Tasks come here in the order of their dependencies.
#pragma once

#include "runtime/exec/buffer_record.h"
#include "runtime/exec/event_pool.h"
#include "runtime/exec/failure.h"
#include "runtime/exec/held_tasks.h"
#include "runtime/exec/task.h"

namespace clweave::exec {

/// The first cause among these bytes, or null.
Cause cause_of(const Contents& contents, graph::ByteRange bytes);

/// The same among the bytes that the task reads, or null.
Cause cause_of_inputs(const Task& task);

/// Records how the task ended. Success makes the bytes that it overwrites good.
void mark_outputs(const Task& task, const Cause& cause);

/// Makes these bytes of `to` exactly as spoiled as those of `from`.
void copy_spoilage(const Contents& from, Contents& to, graph::ByteRange bytes);

/// Spoils whatever was last written by an issued task that the fault may have reached.
void spread_fault(const EventPool::Fault& fault, const HeldTasks& held, Contents& contents);

}  // namespace clweave::exec
