// Held tasks that submit others, round by round.
#include <utility>

#include "runtime/exec/commands.h"
#include "runtime/exec/executor.h"
#include "runtime/exec/spoilage.h"

namespace clweave::exec {
namespace {

// Then other host tasks get their turn, as there may be only one worker.
constexpr std::size_t kMostRoundsInJob = 256;

}  // namespace

void Executor::open_nest(HeldTask& held) {
  held.nest = std::make_unique<Nest>(held.task, held.number, held.lodgers);
  held.nest->swap(latest_held_, loop_);
  for (const Use& use : held.task.uses) {
    if (!use.zeroes_first) continue;
    Task zero = zero_task(*use.buffer);
    admit_command(zero);
  }
  held.nest->swap(latest_held_, loop_);
}

void Executor::run_rounds(HeldTask& held) {
  Lock lock(mutex_);
  catch_up();
  if (!held.nest && !held.event_fault && !held.is_claimed.exchange(true)) open_nest(held);
  std::size_t rounds = 0;
  do {
    run_round(held, lock);
  } while (++rounds < kMostRoundsInJob && wait_for_next_round(held, lock));
  workers_.offer_to_poll();
  if (held.nest) {
    held_.block(held, std::exchange(blockers_, {}));
  } else {
    complete(held, nullptr, held.cause);
  }
  end_job();
}

void Executor::run_round(HeldTask& held, Lock& lock) {
  Command& command = *held.task.command();
  Cause cause = first_of(first_of(held.cause, held.event_fault), held.late_fault);
  if (held.nest && held.nest->awaited) {
    const Contents& awaited = *held.nest->awaited->current;
    cause = first_of(cause, cause_of(awaited, awaited.all()));
  }
  lock.unlock();
  const auto start = inspect::Clock::now();
  std::shared_ptr<BufferRecord> awaited;
  const Cause thrown = cause ? nullptr : attempt([&] { awaited = command.round(*held.nest); });
  if (!awaited) command.round = nullptr;  // What it has captured may call the runtime as it goes.
  lock.lock();

  if (thrown) add_failure(held.number, thrown);
  held.cause = first_of(cause, thrown);
  if (!held.nest) return;
  held.nest->awaited = std::move(awaited);
  note_run(held, start, inspect::Clock::now());
  follow_inner_tasks(held);
}

// One worker at a time may wait for the device itself, which saves a round two changes of thread.
bool Executor::wait_for_next_round(HeldTask& held, Lock& lock) {
  if (!held.nest || !held.nest->awaited || !blockers_.empty() ||
      std::exchange(is_a_round_waiting_, true)) {
    return false;
  }
  for (const plan::Stamp download : held.demand.dependencies) lanes_.cover(download);
  lock.unlock();
  for (const plan::Stamp download : held.demand.dependencies) lanes_.events()->wait_for(download);
  lanes_.events()->retire();
  lock.lock();
  is_a_round_waiting_ = false;
  catch_up();
  return true;
}

void Executor::follow_inner_tasks(HeldTask& held) {
  held.demand.reset();
  const auto follow_users = [&](const Contents& contents) {
    contents.accesses.find_hazards(
        contents.all(), AccessMode::overwrite,
        [&](const TaskId& user, graph::Hazard /*hazard*/) { follow(user, held.demand); });
  };
  if (held.nest->awaited) {
    follow_users(*held.nest->awaited->current);
  } else {
    held.nest->for_each_shadow(follow_users);
    if (is_serial_) held_.follow(held.nest->latest_held, held.demand, blockers_);
  }
}

// The inner tasks have all been issued, so whoever follows this one now follows them.
void Executor::close_nest(HeldTask& held) {
  held.nest->hand_back(held.task);
  if (const Cause cause = first_of(held.cause, held.late_fault)) {
    drop(held.task, held.number, cause);
  } else if (const auto& outcome = held.task.command()->outcome) {
    outcome->finish(nullptr);
  }
  held_.resolve(held, held.demand.dependencies, lanes_.planner());
}

}  // namespace clweave::exec
