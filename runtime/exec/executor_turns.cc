// The steps that only some tasks take on their way to a lane.
#include <algorithm>

#include "runtime/exec/binding.h"
#include "runtime/exec/commands.h"
#include "runtime/exec/executor.h"
#include "runtime/exec/renaming.h"
#include "runtime/exec/spoilage.h"

namespace clweave::exec {

void Executor::consider_renaming(const Task& task, const Use& use) {
  BufferRecord& buffer = *use.buffer;
  if (is_serial_ || is_tight_ || use.bytes.size() != buffer.layout.bytes) return;
  const Contents& old = *buffer.current;
  if (std::ranges::count(task.uses, &buffer, &Use::buffer) != 1 ||
      !rename_if_read(buffer, held_, lanes_.planner(), sites_[0].pools)) {
    return;
  }
  may_have_spares_ = true;
  // Host tasks have side effects, such as reading the next frame, so writers keep their order.
  const Command* command = task.command();
  if (command == nullptr || !(command->needs_worker() || command->writes_to_host)) return;
  old.accesses.for_each_writer(old.all(), [&](graph::ByteRange /*run*/, const TaskId& writer) {
    if (held_.is_held(writer.number)) held_.follow(writer.number, demand_, blockers_);
  });
}

void Executor::bind(Task& task, plan::LaneId lane, plan::Demand& demand) {
  bind_storage(task, sites_, lanes_.follows_on(lane), demand);
  // Only a full pool of host memory hands out a block that another device still uses.
  if (sites_.size() > 1) lanes_.wait_for(lanes_.take_foreign(demand));
}

void Executor::prepare_contents(Task& task) {
  if (!is_placing_ && (is_tight_ || task.device > 0)) begin_placing();
  if (task.command() != nullptr && task.command()->reach == Command::Reach::mapping) {
    std::weak_ptr<void>& mapping = task.uses[0].contents->mapping;
    mapping = task.uses[1].contents->ticket =
        mapping.expired() ? std::make_shared<char>() : mapping.lock();
  }
  plan_zeros(task);
}

void Executor::plan_zeros(Task& task) {
  for (const Use& first : task.uses) {
    if (!std::exchange(first.contents->is_new, false)) continue;
    if (is_placing_ && is_device_memory(first.contents->layout))
      continue;  // Each copy gets its own.
    Use* whole_write = nullptr;
    bool is_read = false;
    for (Use& use : task.uses) {
      if (use.contents != first.contents) continue;
      is_read = is_read || reads(use.mode);
      if (use.is_whole() && writes(use.mode)) whole_write = &use;
    }
    const bool needs_zeros =
        whole_write == nullptr || is_read || whole_write->mode != AccessMode::overwrite;
    if (!needs_zeros) continue;
    const Command* command = task.command();
    const bool is_on_host = command != nullptr && command->kind == Command::Kind::host;
    const bool is_worth_timing =
        history_.is_traced() && time_to_move(first.contents->layout.bytes) >= plan::kLightBelow;
    if (whole_write != nullptr && is_on_host == (first.contents->layout.place == Place::host) &&
        !is_worth_timing) {
      // Every later task follows this one anyway, so the fill needs no task or lane of its own.
      whole_write->zeroes_first = true;
    } else {
      Task zero = zero_task(*first.buffer);
      const HeldTasks::Blockers kept = std::exchange(blockers_, {});
      const std::string* label = std::exchange(label_, nullptr);
      admit_command(zero);
      label_ = label;
      blockers_ = kept;
    }
  }
}

void Executor::follow(const TaskId& earlier, plan::Demand& demand) {
  if (earlier.was_held()) return held_.follow(earlier.number, demand, blockers_);
  demand.dependencies.add(earlier.stamp);
  if (!demand.home) demand.home = earlier.stamp.lane;
}

// Only tasks that have started are on record here, so a waiting one holds back no neighbour.
void Executor::follow_windows(const Task& task, std::uint64_t number, plan::Demand& demand) {
  for (const Use& use : task.uses) {
    if (!has_window_hazards(use)) continue;
    windows_of(use).find_hazards(use.window, use.mode,
                                 [&](const TaskId& earlier, graph::Hazard /*hazard*/) {
                                   follow(earlier, demand);
                                   note_edge(number, use, earlier.number, graph::Hazard::storage);
                                 });
  }
}

void Executor::record_windows(const Task& task, TaskId id) {
  for (const Use& use : task.uses) {
    if (!has_window_hazards(use)) continue;
    windows_of(use).record(use.window, use.mode, id,
                           [this](std::vector<TaskId>& readers) { prune(readers); });
  }
}

// A writer need follow only the last unfinished reader on each lane.
void Executor::prune(std::vector<TaskId>& readers) const {
  const plan::Planner& planner = lanes_.planner();
  plan::LaneSet has_later_reader;
  const auto is_obsolete = [&](const TaskId& reader) {
    if (history_.wants_reader(reader.number, task_count_)) return false;
    if (reader.was_held()) {
      return !held_.is_held(reader.number) && planner.are_finished(held_.stamps_of(reader.number));
    }
    const bool is_superseded = has_later_reader[reader.stamp.lane];
    has_later_reader[reader.stamp.lane] = true;
    return is_superseded || planner.is_finished(reader.stamp);
  };
  readers.erase(readers.begin(),
                std::remove_if(readers.rbegin(), readers.rend(), is_obsolete).base());
}

plan::GridOrder* Executor::follow_other_grids(const Launch& launch, plan::Demand& demand) {
  Site& site = sites_[demand.device];
  if (!site.device.quirks.grids_collide) return nullptr;
  plan::GridOrder& order = site.grid_orders[launch.kernel().kernel.signature().name];
  order.follow(launch.grid, demand.dependencies);
  return &order;
}

void Executor::end_watched(Task& task, const plan::Step& step) {
  Watch watch;
  watch.timing = timing_;
  if (const Launch* launch = task.launch()) {
    launch->kernel().costs.expect_sample(launch->magnitude);
    watch.sample = {*launch->handle, launch->magnitude};
    return lanes_.end(step, &watch);
  }
  Command& command = *task.command();
  watch.syncs_memory = command.writes_to_host;
  if (!command.outcome) return lanes_.end(step, &watch);
  watch.on_finished.emplace_back(
      [outcome = command.outcome, on_success = std::move(command.on_success)](Cause cause) mutable {
        if (!cause && on_success) cause = attempt(on_success);
        on_success = nullptr;  // Lets the future move its value out.
        outcome->finish(std::move(cause));
      });
  lanes_.end(step, &watch);
  command.outcome->follow(lanes_.events(), step.stamp);
}

Cause Executor::refuse(Task& task, std::uint64_t number, const Error& error) {
  auto cause = failure_of(Error(task.name() + ": " + error.what(), error.code()));
  add_failure(number, cause);
  drop(task, number, cause);
  return cause;
}

void Executor::add_failure(std::uint64_t number, const Cause& cause) {
  failures_.add(cause);
  note_failure(number, TracedTask::State::failed, cause);
}

void Executor::drop(Task& task, std::uint64_t number, const Cause& cause) {
  note_failure(number, TracedTask::State::skipped, cause);
  has_failed_ = true;
  mark_outputs(task, cause);
  const Command* command = task.command();
  if (command != nullptr && command->outcome) command->outcome->finish(cause);
}

void Executor::accept_fault() {
  const EventPool::Fault fault = lanes_.take_fault();
  has_failed_ = true;
  failures_.add(fault.cause);
  note_fault(fault);
  registry_.for_each([&](BufferRecord& buffer) { spread_fault(fault, held_, *buffer.current); });
  held_.doom_all(fault.cause, Command::Survives::anything);
}

}  // namespace clweave::exec
