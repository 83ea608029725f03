#include "runtime/exec/held_tasks.h"

#include <algorithm>
#include <utility>

namespace clweave::exec {
namespace {

void follow_stamps(const plan::Frontier& stamps, plan::Demand& demand) {
  for (const plan::Stamp stamp : stamps) {
    demand.dependencies.add(stamp);
    demand.home = stamp.lane;
  }
}

Task take(Task& task) { return task.launch() != nullptr ? task : Task(std::move(*task.command())); }

}  // namespace

HeldTask::HeldTask(Task& borrowed, std::uint64_t number, plan::Demand demand)
    : task(take(borrowed)), number(number), demand(std::move(demand)) {
  task.uses = borrowed.uses;
  task.needs_binding = true;
  task.device = borrowed.device;
  if (Launch* launch = task.launch()) {
    kernel = *launch->handle;
    launch->handle = &kernel;
  }
  for (const Use& use : task.uses) contents.push_back(use.contents->shared_from_this());
}

void HeldTasks::follow(std::uint64_t number, plan::Demand& demand, Blockers& blockers) {
  if (const auto held = tasks_.find(number); held != tasks_.end()) {
    blockers.push_back(&held->second);
  } else {
    follow_stamps(stamps_of(number), demand);
  }
}

const plan::Frontier& HeldTasks::stamps_of(std::uint64_t number) const {
  static const plan::Frontier kFinished;
  const auto issued = issued_.find(number);
  return issued == issued_.end() ? kFinished : issued->second;
}

HeldTask& HeldTasks::hold(Task& task, std::uint64_t number, const plan::Demand& demand) {
  return tasks_.try_emplace(tasks_.end(), number, task, number, demand)->second;
}

void HeldTasks::block(HeldTask& task, std::span<HeldTask* const> blockers) {
  task.blockers = blockers.size();
  for (HeldTask* blocker : blockers) blocker->dependants.push_back(&task);
  if (blockers.empty()) make_ready(task);
}

void HeldTasks::resolve(HeldTask& task, const plan::Frontier& stamps,
                        const plan::Planner& planner) {
  for (HeldTask* dependant : task.dependants) {
    follow_stamps(stamps, dependant->demand);
    if (--dependant->blockers == 0) make_ready(*dependant);
  }
  for (const Use& use : task.task.uses) {
    for (const plan::Stamp stamp : stamps) use.contents->once_held_users.add(stamp);
  }
  if (issued_.size() >= next_sweep_) {
    std::erase_if(issued_, [&](const auto& entry) { return planner.are_finished(entry.second); });
    next_sweep_ = 2 * issued_.size() + 64;
  }
  if (!planner.are_finished(stamps)) issued_.emplace(task.number, stamps);
  tasks_.erase(std::uint64_t{task.number});
}

HeldTask* HeldTasks::take_ready() {
  std::deque<HeldTask*>& line = placed_.empty() ? ready_ : placed_;
  if (line.empty()) return nullptr;
  HeldTask* task = line.front();
  line.pop_front();
  return task;
}

void HeldTasks::doom_all(const Cause& cause, Command::Survives what) {
  for (auto& [number, held] : tasks_) {
    const Command* command = held.task.command();
    if (command == nullptr || command->survives < what) held.doom(cause);
    const bool has_rounds_left = held.nest && command->outcome;
    if (what == Command::Survives::anything || has_rounds_left) {
      held.late_fault = first_of(held.late_fault, cause);
    }
  }
}

}  // namespace clweave::exec
