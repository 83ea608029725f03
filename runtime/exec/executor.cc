#include "runtime/exec/executor.h"

#include "runtime/exec/binding.h"
#include "runtime/exec/commands.h"
#include "runtime/exec/enqueue.h"
#include "runtime/exec/spoilage.h"

namespace clweave::exec {
namespace {

// The part of a task's cost that is no kernel's.
[[gnu::noinline]] void estimate_moves(const Task& task, plan::Demand& demand) {
  if (const Command* command = task.command()) {
    demand.cost = command->cost;
    demand.is_transfer = command->kind == Command::Kind::transfer;
    demand.is_watched = command->writes_to_host || command->outcome;
  }
  for (const Use& use : task.uses) {
    if (use.zeroes_first) demand.cost += time_to_move(use.bytes.size());
  }
}

}  // namespace

// Every launch takes this path, so all of it that is in this file or in headers is inlined.
[[gnu::flatten]] void Executor::submit(Task& task) {
  Lock lock(mutex_, std::defer_lock);
  begin_call(lock);
  admit(task);
  end_call();
}

void Executor::submit(std::deque<Task>& tasks) {
  for (const Task& task : tasks) check_fits(task);
  Lock lock(mutex_, std::defer_lock);
  begin_call(lock);
  if (registry_.is_over_staging_limit()) wait_for_backlog(lock);
  for (Task& task : tasks) admit_command(task);
  end_call();
}

void Executor::admit_command(Task& task) { admit(task); }

plan::Stamp Executor::issue_held(HeldTask& held) {
  if (held.cause) {
    drop(held.task, held.number, held.cause);
    return {};
  }
  timing_ = std::move(held.timing);
  const plan::Stamp stamp = issue(held.task, held.number, held.demand);
  timing_ = nullptr;
  return stamp;
}

void Executor::begin_call(Lock& lock) {
  if (burst_.are_chores_due.load(std::memory_order_relaxed)) do_chores(/*has_lock=*/false);
  lock.lock();
  if (held_.size() >= kMostHeldTasks) wait_for_backlog(lock);
  catch_up();
}

void Executor::end_call() {
  burst_.has_submitted.store(true, std::memory_order_relaxed);
  if (!is_attended_) [[unlikely]] {
    is_attended_ = true;
    lanes_.events()->alarm().ring();
  }
}

void Executor::admit(Task& task) {
  find_place(task);
  if (must_hold(task)) return hold(task);
  issue_now(task);
}

void Executor::find_place(Task& task) {
  find_contents(task);
  number_and_find_dependencies(task);
}

void Executor::number_and_find_dependencies(const Task& task) {
  if (history_.wants(++task_count_)) add_to_history(task);
  find_dependencies(task);
}

bool Executor::must_hold(Task& task) {
  if (!task.needs_binding && held_.size() == 0) [[likely]]
    return false;
  // In program order, everything follows whatever is held.
  if (is_serial_) held_.follow(latest_held_, demand_, blockers_);
  if (blockers_.empty() && !is_placing_) follow_windows(task, task_count_, demand_);
  Command* command = task.command();
  // The owner's queue may be waiting for a held task, so no lane may wait for that queue.
  if (command != nullptr && command->foreign() != nullptr && held_.size() != 0) {
    command->kind = Command::Kind::host;
  }
  return is_placing_ || !blockers_.empty() || (command != nullptr && command->needs_worker());
}

[[gnu::flatten]] plan::Stamp Executor::issue_now(Task& task) {
  const plan::Stamp stamp = issue(task, task_count_, demand_);
  if (stamp.sequence != 0) record_accesses(task, {task_count_, stamp});
  return stamp;
}

void Executor::find_contents(Task& task) {
  for (Use& use : task.uses) {
    if (use.mode == AccessMode::overwrite) consider_renaming(task, use);
    use.contents = use.buffer->current.get();
    use.memory = use.contents->memory;
    task.needs_binding |= !use.contents->is_settled;
  }
  if (task.needs_binding) [[unlikely]]
    prepare_contents(task);
}

void Executor::find_dependencies(const Task& task) {
  demand_.reset();
  std::uint64_t latest = 0;
  for (const Use& use : task.uses) {
    use.contents->accesses.find_hazards(use.bytes, use.mode,
                                        [&](const TaskId& earlier, graph::Hazard /*hazard*/) {
                                          if (earlier.was_held()) [[unlikely]]
                                            return follow(earlier, demand_);
                                          demand_.dependencies.add(earlier.stamp);
                                          if (earlier.number <= latest) return;
                                          latest = earlier.number;
                                          demand_.home = earlier.stamp.lane;
                                          demand_.may_have_siblings = use.mode == AccessMode::read;
                                        });
  }
}

plan::Stamp Executor::issue(Task& task, std::uint64_t number, plan::Demand& demand) {
  if (has_failed_) [[unlikely]] {
    if (const Cause cause = cause_of_inputs(task)) {
      drop(task, number, cause);
      return {};
    }
  }
  const Launch* launch = task.launch();
  plan::GridOrder* grid_order = nullptr;
  if (launch != nullptr) [[likely]] {
    if (grids_collide_) [[unlikely]]
      grid_order = follow_other_grids(*launch, demand);
    const auto estimate = launch->kernel().costs.estimate(launch->magnitude, lanes_.climate());
    demand.cost = estimate.cost;
    demand.is_timed = estimate.wants_sample;
  }
  const bool needs_binding = task.needs_binding;
  if (needs_binding) [[unlikely]]
    estimate_moves(task, demand);

  const plan::Step* step = nullptr;
  try {
    const plan::LaneId lane = lanes_.choose(demand);
    // The lane comes first, so that the pool can offer storage that is safe there without a wait.
    if (needs_binding) [[unlikely]]
      bind(task, lane, demand);
    step = &lanes_.begin(lane, demand);
    if (history_.wants(number)) note_step(number, *step, demand);
    if (needs_binding) [[unlikely]] {
      record_windows(task, {number, step->stamp});
      zero_new_buffers(task, lanes_.turn());
    }
    if (launch != nullptr) [[likely]] {
      enqueue_launch(task, *launch, sites_, demand.device, lanes_.turn());
      ++lanes_.counters().launches;
      if (grid_order != nullptr) [[unlikely]]
        grid_order->note_launch(step->stamp);
    } else {
      enqueue_command(task, lanes_.turn(), lanes_.counters());
    }
  } catch (const Error& error) {
    if (step != nullptr) lanes_.stand_in(*step);
    refuse(task, number, error);
    return step != nullptr ? step->stamp : plan::Stamp{};
  }

  if (has_failed_) [[unlikely]]
    mark_outputs(task, nullptr);
  if (demand.is_timed || demand.is_watched) [[unlikely]] {
    end_watched(task, *step);
  } else {
    lanes_.end(*step, nullptr);
  }
  return step->stamp;
}

void Executor::record_accesses(const Task& task, TaskId id) {
  for (const Use& use : task.uses) {
    use.contents->accesses.record(use.bytes, use.mode, id,
                                  [this](std::vector<TaskId>& readers) { prune(readers); });
  }
}

}  // namespace clweave::exec
