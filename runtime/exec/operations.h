// What differs between the kinds of task.
#pragma once

#include <string>

#include "runtime/exec/event_pool.h"
#include "runtime/exec/task.h"
#include "runtime/exec/turn.h"
#include "runtime/opencl/memory.h"
#include "runtime/plan/demand.h"

namespace clweave::exec {

/// For graphs and errors.
std::string name_of(const Task& task);

/// The part of `estimate` that concerns transfers and fills.
void estimate_moves(const Task& task, plan::Demand& demand);

/// Fills in the cost and kind of the task.
inline void estimate(const Task& task, plan::SamplingClimate climate, plan::Demand& demand) {
  if (const auto* launch = std::get_if<Launch>(&task.operation)) [[likely]] {
    const auto estimate = launch->kernel->costs.estimate(launch->magnitude, climate);
    demand.cost = estimate.cost;
    demand.is_timed = estimate.wants_sample;
    if (!task.has_first_use) [[likely]]
      return;
  }
  estimate_moves(task, demand);
}

/// Enqueues the task's commands. Its buffers have storage. Throws if the driver refuses.
void enqueue(const Task& task, const opencl::Memory& placeholder, Turn& turn);

/// For a task that was issued as `stamp`: moves out what must outlast the call.
Watch hand_over(Task& task, plan::Stamp stamp, const std::shared_ptr<EventPool>& events);

/// For a task that will not run.
void abandon(Task& task, const Cause& cause);

}  // namespace clweave::exec
