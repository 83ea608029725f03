// Tasks that wait on the host: holding them, running them on workers, and waiting for them.
#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>

#include "runtime/exec/binding.h"
#include "runtime/exec/commands.h"
#include "runtime/exec/enqueue.h"
#include "runtime/exec/executor.h"
#include "runtime/exec/spoilage.h"

namespace clweave::exec {
namespace {

void zero_on_host(const Task& task) {
  for (const Use& use : task.uses) {
    if (use.zeroes_first) std::memset(use.host(), 0, use.bytes.size());
  }
}

}  // namespace

void Executor::hold(Task& task) { hold(task, nullptr); }

void Executor::hold(Task& task, Round unfused) {
  HeldTask& held = held_.hold(task, task_count_, demand_);
  held.timing = std::move(timing_);
  held.unfused = std::move(unfused);
  held.loop = loop_;
  latest_held_ = held.number;
  record_accesses(held.task, TaskId::held(held.number));
  if (Workers::is_serving(id_)) last_task_from_worker_ = held.number;
  held_.block(held, blockers_);
  blockers_.clear();
  if (sites_.size() > 1) offer_vacancies();
  release_ready();
}

void Executor::release_ready() {
  while (HeldTask* held = held_.take_ready()) release(*held);
  if (first_awaited_ == kNoTask || held_.holds_up_to(first_awaited_)) return;
  first_awaited_ = kNoTask;
  held_changed_.notify_all();
}

// Every task that this one follows has been issued, or has run on the host.
void Executor::release(HeldTask& held) {
  if (held.nest) return held.nest->awaited ? start_after_events(held) : close_nest(held);
  if (held.unfused && !held.is_placed && cause_of_inputs(held.task)) {
    held.task.operation = Command{.name = held.task.name(),
                                  .kind = Command::Kind::host,
                                  .round = std::exchange(held.unfused, nullptr)};
    for (Use& use : held.task.uses) use.ignores_spoilage = true;
  }
  if (is_placing_ && !held.is_placed && !place(held)) return;
  follow_windows(held.task, held.number, held.demand);
  if (!blockers_.empty()) return held_.block(held, std::exchange(blockers_, {}));
  if (sites_.size() > 1 && must_wait_for_other_devices(held)) return;

  const Command* command = held.task.command();
  if (command != nullptr && command->needs_worker()) return start_when_inputs_arrive(held);
  const plan::Stamp stamp = held.is_weighed ? issue_weighed(held) : issue_held(held);
  // Whoever follows a task that never ran must still follow what it would have.
  if (stamp.sequence != 0) held.demand.dependencies.reset_to(stamp);
  held_.resolve(held, held.demand.dependencies, lanes_.planner());
}

void Executor::start_when_inputs_arrive(HeldTask& held) {
  held.released = inspect::Clock::now();
  held.is_placed = true;
  if (const Cause cause = cause_of_inputs(held.task)) held.doom(cause);
  if (!held.cause) {
    try {
      const auto is_finished = [&](plan::Stamp task) { return lanes_.planner().is_finished(task); };
      bind_storage(held.task, sites_, is_finished, held.demand);
      for (Use& use : held.task.uses) {
        if (use.memory != nullptr && !use.window.empty()) {
          use.memory = &held.lent_memory.emplace_back(*use.memory);
        }
      }
      record_windows(held.task, TaskId::held(held.number));
    } catch (const Error& error) {
      held.doom(refuse(held.task, held.number, error));
    }
  }
  start_after_events(held);
}

void Executor::start_after_events(HeldTask& held) {
  const Command& command = *held.task.command();
  held.events_awaited = 1;
  // A native task only enqueues, so its queue can do the waiting.
  if (!held.cause && command.kind == Command::Kind::host) {
    if (is_serial_) lanes_.add_tails(held.demand.dependencies);
    const auto on_finished = [this, &held](const Cause& fault) {
      if (fault) held.event_fault = fault;
      count_down(held);
    };
    for (const plan::Stamp dependency : held.demand.dependencies) {
      ++held.events_awaited;
      if (!lanes_.notify(dependency, on_finished)) --held.events_awaited;
    }
    if (command.foreign() != nullptr) {
      ++held.events_awaited;
      lanes_.events()->notify(
          {command.foreign, on_finished, command.survives == Command::Survives::nothing});
    }
    // An event that is already gone may have gone with a failure.
    if (const Cause fault = lanes_.events()->fault()) held.doom(fault);
  }
  count_down(held);
}

void Executor::count_down(HeldTask& held) {
  if (--held.events_awaited != 0) return;
  held.given_to_workers = inspect::Clock::now();
  workers_.run([this, &held] { run_on_worker(held); });
}

void Executor::run_on_worker(HeldTask& held) {
  Command& command = *held.task.command();
  if (command.round) return run_rounds(held);
  const bool runs = !held.event_fault && !held.is_claimed.exchange(true);
  SideQueue* native_queue = nullptr;
  Cause cause;
  if (runs) {
    held.started = command.foreign() != nullptr ? held.released : inspect::Clock::now();
    cause = attempt([&] {
      if (command.kind == Command::Kind::native) {
        native_queue = open_native_queue(held);
      } else {
        zero_on_host(held.task);
      }
      command.call({held.task.uses.data(), held.task.uses.size()},
                   native_queue != nullptr ? native_queue->queue() : nullptr);
      if (command.on_success) command.on_success();
    });
  }
  const auto end = inspect::Clock::now();
  command.on_success = nullptr;
  command.call = nullptr;  // What it has captured may call the runtime as it goes.

  const std::scoped_lock lock(mutex_);
  catch_up();
  workers_.offer_to_poll();
  if (runs && command.kind == Command::Kind::host) note_run(held, held.started, end);
  if (runs && command.shown_as == TracedTask::Kind::kernel) ++lanes_.counters().launches;
  if (cause) add_failure(held.number, cause);
  if (native_queue != nullptr) cause = first_of(cause, held.late_fault);
  complete(held, native_queue, runs ? cause : first_of(held.cause, held.event_fault));
  end_job();
}

void Executor::end_job() {
  release_ready();
  end_call();
}

SideQueue* Executor::open_native_queue(HeldTask& held) {
  const std::scoped_lock lock(mutex_);
  plan::Demand demand = held.demand;
  demand.cost = {};
  demand.is_watched = true;
  const plan::LaneId lane = lanes_.choose(demand);
  const plan::Step& step = lanes_.begin(lane, demand);
  const plan::Stamp gate = step.stamp;
  note_step(held.number, step, demand);
  held.demand.dependencies.reset_to(gate);
  held.demand.home = lane;
  try {
    zero_new_buffers(held.task, lanes_.turn());
  } catch (const Error&) {
    lanes_.stand_in(step);
    throw;
  }
  lanes_.stand_in(step);
  for (Use& use : held.task.uses) use.zeroes_first = false;
  return &lanes_.lend_queue(gate);
}

void Executor::complete(HeldTask& held, SideQueue* native_queue, const Cause& cause) {
  Command& command = *held.task.command();
  if (native_queue != nullptr) {
    // A marker on the lane stands for all that the call has enqueued, even if it then threw.
    Command marker = *foreign_task(command.name, lanes_.end_of(*native_queue)).command();
    if (cause) drop(held.task, held.number, cause);
    note_native(held.number, *native_queue, marker.foreign);
    marker.outcome = command.outcome;
    command = std::move(marker);
    for (Use& use : held.task.uses) {
      use.window = {};
      use.ignores_spoilage = true;
    }
    const plan::Stamp stamp = issue_held(held);
    lanes_.trace({});
    if (stamp.sequence != 0) held.demand.dependencies.reset_to(stamp);
    Lanes::take_back(*native_queue, stamp);
  } else if (!cause) {
    if (has_failed_) mark_outputs(held.task, nullptr);
    if (command.outcome) command.outcome->finish(nullptr);
    held.demand.dependencies.clear();
  }
  if (cause) drop(held.task, held.number, cause);
  held_.resolve(held, held.demand.dependencies, lanes_.planner());
}

void Executor::wait_for_backlog(Lock& lock) {
  constexpr std::chrono::microseconds kNap(400);
  if (Workers::is_serving(id_)) return;  // The backlog may be waiting for this very thread.
  const auto is_full = [&] {
    return held_.size() >= kMostHeldTasks / 4 * 3 || registry_.is_over_staging_limit();
  };
  while (is_full() && (held_.size() != 0 || lanes_.planner().unfinished() != 0)) {
    lanes_.seal_silent();
    lock.unlock();
    std::this_thread::sleep_for(kNap);
    lanes_.events()->retire();
    lock.lock();
    lanes_.catch_up();
  }
}

void Executor::cancel() {
  const std::scoped_lock lock(mutex_);
  held_.doom_all(failure_of(Error("the task was cancelled before it started")),
                 Command::Survives::cancelling);
  lanes_.events()->give_up_foreign();
}

void Executor::finish() {
  if (Workers::is_serving(id_)) Workers::refuse_wait("Runtime::wait");
  Lock lock(mutex_);
  const std::uint64_t last = task_count_;
  while (held_.holds_up_to(std::max(last, last_task_from_worker_))) {
    first_awaited_ = std::min(first_awaited_, std::max(last, last_task_from_worker_));
    held_changed_.wait(lock);
  }
  const plan::Frontier tails = lanes_.seal();
  lock.unlock();
  for (const plan::Stamp tail : tails) lanes_.events()->wait_for(tail);
  lanes_.events()->retire();
  lock.lock();
  catch_up();
}

}  // namespace clweave::exec
