// With several devices, or buffers that may not fit, every task is held. When all that it follows
// has been issued it is placed: it gets a device and copies of its buffers, and follows the moves
// that fill them.
#include <algorithm>
#include <utility>

#include "runtime/exec/commands.h"
#include "runtime/exec/device_choice.h"
#include "runtime/exec/executor.h"
#include "runtime/exec/spoilage.h"

namespace clweave::exec {
namespace {

// Of the launches that wait for a device, so many are offered each vacancy.
constexpr std::size_t kMostRetries = 32;
// Costs change with the data and with what else runs on a device.
constexpr std::uint64_t kLaunchesPerTiming = 7;

bool is_spreadable(const Contents& contents) {
  return is_device_memory(contents.layout) && !contents.is_anchored && !contents.is_copy;
}

std::vector<graph::ByteRange> inputs_of(const Task& task, const Need& need) {
  const Command* command = task.command();
  const bool writes_all = command != nullptr && command->reach == Command::Reach::either_side;
  const bool may_write_nothing = command != nullptr && command->round;
  std::vector<graph::ByteRange> runs;
  for (const std::size_t index : need.uses) {
    const Use& use = task.uses[index];
    if (writes_all ? reads(use.mode) : use.mode != AccessMode::overwrite || may_write_nothing) {
      runs.push_back(use.bytes);
    }
  }
  return runs;
}

// The use goes to the copy, so that the task's indices hold, and a twin of it stays with the
// buffer.
void redirect(Task& task, std::size_t index, Copy& copy, const Need& need) {
  Use declared = task.uses[index];
  declared.window = {};
  declared.is_extra = false;
  task.uses.push_back(declared);

  Use& use = task.uses[index];
  use.contents = &copy.contents();
  use.ignores_spoilage = false;  // Here only a failed move spoils.
  const Command* command = task.command();
  if (command != nullptr && command->reach == Command::Reach::either_side && writes(use.mode)) {
    use.mode = AccessMode::overwrite;
  }
  if (copy.device == kHost) use.window = {};
  if (command != nullptr && command->round && use.contents->layout.place == Place::device) {
    use.window = need.window;
  }
  copy.is_kept |= use.is_extra;
  if (writes(use.mode)) Residency::note_write(copy, use.bytes);
}

}  // namespace

void Executor::begin_placing() {
  is_placing_ = true;
  held_.for_each([this](HeldTask& held) {
    if (held.is_placed && reaches_memory(held.task)) early_runners_.push_back(held.number);
  });
}

// A task that got its storage before placing began still uses it through the buffer itself.
HeldTask* Executor::early_runner_on(const Contents& contents) {
  std::erase_if(early_runners_, [this](std::uint64_t number) { return !held_.is_held(number); });
  for (const std::uint64_t number : early_runners_) {
    HeldTask* runner = held_.find(number);
    if (std::ranges::count(runner->task.uses, &contents, &Use::contents) != 0) return runner;
  }
  return nullptr;
}

// Only what is spread counts against the budget, and can be evicted.
void Executor::spread_all() {
  has_spread_all_ = true;
  registry_.for_each([this](BufferRecord& buffer) {
    buffer.spares.clear();
    if (!is_spreadable(*buffer.current)) return;
    if (early_runner_on(*buffer.current) != nullptr) {
      has_spread_all_ = false;
    } else {
      residency_.spread(*buffer.current);
    }
  });
}

bool Executor::place(HeldTask& held) {
  Task& task = held.task;
  if (held.cause || cause_of_inputs(task)) return true;
  for (const Use& use : task.uses) {
    HeldTask* runner = is_spreadable(*use.contents) ? early_runner_on(*use.contents) : nullptr;
    if (runner == nullptr) continue;
    held_.block(held, {&runner, 1});
    return false;
  }
  residency_.forget_dropped();
  if (is_tight_ && !has_spread_all_) spread_all();
  for (Use& use : task.uses) {
    if (!is_spreadable(*use.contents)) continue;
    residency_.spread(*use.contents);
    use.zeroes_first = false;
  }

  const Needs needs = needs_of(task);
  if (!choose_device(held, needs)) {
    unplaced_.push_back(&held);
    return false;
  }
  held.is_placed = true;
  // An eviction will follow it long after, when a marker would wait for its whole lane.
  held.demand.is_awaited |= is_tight_;
  try {
    lodge(held, needs);
  } catch (const Error& error) {
    held.doom(refuse(task, held.number, error));
  }
  if (blockers_.empty()) return true;
  held_.block(held, std::exchange(blockers_, {}));
  return false;
}

bool Executor::choose_device(HeldTask& held, const Needs& needs) {
  Task& task = held.task;
  plan::DeviceId& device = held.demand.device;
  Launch* launch = task.launch();
  if (is_tied_to_first_device(task)) return true;
  if (task.device != kAnyDevice) {
    device = static_cast<std::uint8_t>(task.device);
  } else if (launch == nullptr) {
    if (task.command()->reach == Command::Reach::either_side) {
      device = device_for_command(task, needs, sites_.size());
    }
  } else if (const auto offers = offers_for(task, needs, sites_);
             offers.size() > 1 && held.loop == 0) {
    const auto choice = plan::choose_device(offers, held.demand.dependencies, unplaced_.size());
    if (!choice) return false;
    device = choice->device;
    const bool is_measured =
        launch->kernel().on(device)->costs.measured(launch->magnitude).has_value();
    held.is_weighed = choice->weight != plan::Duration();
    if (held.is_weighed) sites_[device].load.add(held.number, choice->weight);
    held.fills_cpu = choice->fills_device && sites_[device].device.is_cpu;
    held.demand.is_awaited = held.is_weighed;
    held.demand.must_be_timed |=
        held.is_weighed && (!is_measured || ++weighed_count_ % kLaunchesPerTiming == 0);
  }
  if (launch == nullptr || device == 0) return true;

  held.kernel = std::shared_ptr(held.kernel->clones[device]);
  for (const KernelArgument& argument : launch->arguments) {
    if (argument.kind != KernelArgument::Kind::sampler) continue;
    samplers_.translate(sites_[device].device, &launch->values[argument.data]);
  }
  return true;
}

void Executor::lodge(HeldTask& held, const Needs& needs) {
  Task& task = held.task;
  std::erase_if(placed_loops_, [this](std::uint64_t number) { return !held_.is_held(number); });
  const Residency::Client client{held.number, /*may_wait=*/held.loop == 0 && placed_loops_.empty()};
  if (task.command() != nullptr && task.command()->round) placed_loops_.push_back(held.number);
  const std::vector<Lodging> lodgings =
      lodgings_for(task, needs, sites_, held.demand.device, residency_, is_tight_);
  // Those that are there come first, so that none of them makes room for another.
  std::vector<Copy*> copies(needs.size());
  for (const bool may_make : {false, true}) {
    for (std::size_t index = 0; index < needs.size(); ++index) {
      Spread& spread = spread_of(task, needs[index]);
      const auto [device, range] = lodgings[index];
      if (!may_make && spread.find(device, range) == nullptr) continue;
      copies[index] = &residency_.copy_for(client, spread, device, range);
    }
  }
  for (std::size_t index = 0; index < needs.size(); ++index) {
    for (const std::size_t use : needs[index].uses) {
      const graph::ByteRange window = task.uses[use].window;
      if (!window.empty() && window != copies[index]->range())
        copies[index]->windows[window.begin] = window.end;
    }
    residency_.bring(*copies[index], inputs_of(task, needs[index]));
  }

  for (Use& use : task.uses) {
    if (use.contents->spread && needs.empty()) use.window = {};
  }
  for (std::size_t index = 0; index < needs.size(); ++index) {
    Copy& copy = *copies[index];
    held.contents.push_back(copy.record->current);
    held.lodgers.emplace_back(task.uses[needs[index].uses[0]].contents, &copy.contents());
    for (const std::size_t use : needs[index].uses) redirect(task, use, copy, needs[index]);
    std::erase_if(copy.awaited, [this](std::uint64_t number) { return !held_.is_held(number); });
    for (const std::uint64_t number : copy.awaited) blockers_.push_back(held_.find(number));
  }
  if (task.command() != nullptr && task.command()->reach == Command::Reach::either_side) {
    settle_sides(task);
  }
  follow_users_of_copies(held);
}

void Executor::follow_users_of_copies(HeldTask& held) {
  for (const Use& use : held.task.uses) {
    if (!use.contents->is_copy) continue;
    use.contents->accesses.find_hazards(use.bytes, use.mode,
                                        [&](const TaskId& earlier, graph::Hazard hazard) {
                                          follow(earlier, held.demand);
                                          note_edge(held.number, use, earlier.number, hazard);
                                        });
  }
  for (const Use& use : held.task.uses) {
    if (!use.contents->is_copy) continue;
    use.contents->accesses.record(use.bytes, use.mode, TaskId::held(held.number),
                                  [this](std::vector<TaskId>& readers) { prune(readers); });
  }
}

// It is released in its turn, and so never in the middle of a placing.
void Executor::submit_move(Task& move, plan::DeviceId device,
                           std::span<const std::uint64_t> awaited) {
  const std::uint64_t number = ++task_count_;
  if (history_.wants(number)) add_move_to_history(move);
  plan::Demand demand;
  demand.device = device;
  demand.is_awaited = true;
  HeldTask& held = held_.hold(move, number, demand);
  held.is_placed = true;
  for (const std::uint64_t earlier : awaited) {
    if (HeldTask* blocker = held_.find(earlier)) blockers_.push_back(blocker);
  }
  follow_users_of_copies(held);
  held_.block(held, std::exchange(blockers_, {}));
}

// An event means nothing in another context, so the host does the waiting.
bool Executor::must_wait_for_other_devices(HeldTask& held) {
  const Command* command = held.task.command();
  if (command != nullptr && command->kind == Command::Kind::host) return false;
  const auto arrive = [this, &held](const Cause& /*fault*/) {
    if (--held.events_awaited != 0) return;
    workers_.run([this, &held] {
      const std::scoped_lock lock(mutex_);
      catch_up();
      held_.block(held, {});
      end_job();
    });
  };
  held.events_awaited = 1;
  for (const plan::Stamp other : lanes_.take_foreign(held.demand)) {
    ++held.events_awaited;
    if (!lanes_.notify(other, arrive)) --held.events_awaited;
  }
  return --held.events_awaited != 0;
}

// Launches that fill a CPU gain nothing from starting together, and the times of each would count
// its wait for the others.
plan::Stamp Executor::issue_weighed(HeldTask& held) {
  Site& site = sites_[held.demand.device];
  if (held.fills_cpu && site.last_wide.sequence != 0) {
    held.demand.dependencies.add(site.last_wide);
    held.demand.home = site.last_wide.lane;
  }
  const plan::Stamp stamp = issue_held(held);
  site.load.note_issue(held.number, stamp);
  if (held.fills_cpu && stamp.sequence != 0) site.last_wide = stamp;
  return stamp;
}

void Executor::offer_vacancies() {
  bool has_vacancy = false;
  for (Site& site : sites_) {
    has_vacancy |=
        site.load.retire([this](plan::Stamp task) { return lanes_.planner().is_finished(task); });
  }
  if (!has_vacancy) return;
  // Those that are refused again keep their places at the front.
  std::vector<HeldTask*> refused;
  while (!unplaced_.empty() && refused.size() < kMostRetries) {
    HeldTask& held = *unplaced_.front();
    unplaced_.pop_front();
    if (place(held)) {
      held_.block(held, {});
    } else if (!unplaced_.empty() && unplaced_.back() == &held) {
      refused.push_back(&held);
      unplaced_.pop_back();
    }
  }
  unplaced_.insert(unplaced_.begin(), refused.begin(), refused.end());
  release_ready();
}

}  // namespace clweave::exec
