// What the executor writes into the history.
#include <algorithm>
#include <string>
#include <thread>

#include "runtime/exec/executor.h"

namespace clweave::exec {
namespace {

using TaskKind = TracedTask::Kind;
using TaskState = TracedTask::State;

constexpr std::size_t kLongestBufferList = 120;

TaskKind kind_of(const Task& task) {
  const Command* command = task.command();
  if (command == nullptr) return TaskKind::kernel;
  if (command->shown_as) return *command->shown_as;
  if (command->round) return TaskKind::loop;
  if (command->needs_worker()) {
    return command->kind == Command::Kind::host ? TaskKind::host : TaskKind::native;
  }
  const bool crosses = command->traffic == &Counters::bytes_uploaded ||
                       command->traffic == &Counters::bytes_downloaded;
  return crosses ? TaskKind::transfer : TaskKind::command;
}

std::string buffers_of(const Task& task) {
  std::string names;
  const Contents* last = nullptr;
  for (const Use& use : task.uses) {
    if (names.size() > kLongestBufferList) return names + ", ...";
    if (std::exchange(last, use.contents) == use.contents) continue;
    names.append(names.empty() ? "" : ", ").append(use.contents->layout.name);
  }
  return names;
}

inspect::Edge edge_for(const Use& use, std::uint64_t from, graph::Hazard hazard) {
  const Layout& layout = use.contents->layout;
  return {from, hazard, layout.place == Place::none, layout.name};
}

}  // namespace

void Executor::add_to_history(const Task& task) {
  const Command* command = task.command();
  // The caller's copy is often the larger part of an upload, so a trace shows it as a task.
  const bool shows_staging = history_.is_traced() && command != nullptr && command->staging;
  if (shows_staging) {
    Node& staging = history_.add(task_count_++, "stage " + task.uses.back().contents->layout.name,
                                 TaskKind::transfer);
    staging.called = staging.queued = staging.submitted = staging.started = command->staging->first;
    staging.ended = command->staging->second;
    staging.state = TaskState::done;
    staging.track = "caller";
    staging.loop = loop_;
  }

  Node& node = history_.add(task_count_, label_ != nullptr ? *label_ : task.name(), kind_of(task));
  node.buffers = buffers_of(task);
  node.bytes = command != nullptr ? command->bytes : 0;
  node.loop = loop_;
  if (shows_staging) node.add_edge({task_count_ - 1, graph::Hazard::read_after_write, true, ""});
  for (const Use& use : task.uses) {
    use.contents->accesses.find_hazards(use.bytes, use.mode,
                                        [&](const TaskId& earlier, graph::Hazard hazard) {
                                          node.add_edge(edge_for(use, earlier.number, hazard));
                                        });
  }
}

void Executor::add_move_to_history(const Task& move) {
  Node& node = history_.add(task_count_, move.name(), kind_of(move));
  node.buffers = move.uses[0].contents->layout.name;
  node.bytes = move.command()->bytes;
}

void Executor::note_edge(std::uint64_t number, const Use& use, std::uint64_t from,
                         graph::Hazard hazard) {
  if (Node* node = history_.find(number)) node->add_edge(edge_for(use, from, hazard));
}

void Executor::note_step(std::uint64_t number, const plan::Step& step, const plan::Demand& demand) {
  Node* node = history_.find(number);
  if (node == nullptr) return;
  node->waits.insert(node->waits.end(), step.waits.begin(), step.waits.end());
  // A native task's second step only stands for its queue.
  if (std::exchange(node->stamp, step.stamp)) return;
  node->is_timed_aside = demand.is_timed && !history_.is_traced();
  node->track = lanes_.name_of(step.stamp.lane);
  node->device = demand.device;
  node->issued = inspect::Clock::now();
  if (history_.is_traced() && node->kind != TaskKind::native) lanes_.trace({number});
}

void Executor::note_run(const HeldTask& held, inspect::Clock::time_point start,
                        inspect::Clock::time_point end) {
  Node* node = history_.find(held.number);
  if (node == nullptr) return;
  if (!node->started) {
    node->queued = held.released;
    node->submitted = std::min(held.given_to_workers, start);
    node->started = start;
  }
  if (held.nest) {
    node->kind = TaskKind::loop;
    node->track = "loops";
    if (held.nest->awaited) return;
  } else if (held.task.command()->foreign() != nullptr) {
    node->track = "foreign events";
  } else {
    const auto worker =
        worker_numbers_.try_emplace(std::this_thread::get_id(), worker_numbers_.size());
    node->track = "worker " + std::to_string(worker.first->second);
  }
  node->ended = end;
  if (node->state == TaskState::unfinished) node->state = TaskState::done;
}

void Executor::note_native(std::uint64_t number, const SideQueue& queue, const opencl::Event& end) {
  Node* node = history_.find(number);
  if (node == nullptr || !history_.is_traced()) return;
  node->track = queue.name;
  lanes_.trace({number, queue.opening, end});
}

void Executor::note_failure(std::uint64_t number, TaskState state, const Cause& cause) {
  Node* node = history_.find(number);
  if (node == nullptr || node->state == TaskState::failed) return;
  node->state = state;
  node->failure = cause->message();
}

void Executor::note_fault(const EventPool::Fault& fault) {
  for (const Node& node : history_.nodes) {
    const bool is_lost = node.stamp && node.stamp->sequence > fault.last_good[node.stamp->lane];
    if (is_lost) note_failure(node.number, TaskState::failed, fault.cause);
  }
}

inspect::Record Executor::copy_record() {
  lanes_.events()->retire();
  const std::scoped_lock lock(mutex_);
  catch_up();
  inspect::Record record{history_, task_count_, count(), {}, lanes_.mapping()};
  for (const Site& site : sites_) {
    record.devices.push_back(site.device.name);
    if (device_.is_cpu) record.cores += site.device.compute_units;
  }
  for (Node& node : record.history.nodes) {
    const bool is_finished = node.stamp && lanes_.planner().is_finished(*node.stamp);
    if (is_finished && node.state == TaskState::unfinished) node.state = TaskState::done;
    const HeldTask* held = held_.find(node.number);
    if (held != nullptr && held->started.load() != inspect::Clock::time_point()) {
      node.started = held->started.load();
      node.track = "a worker";
    }
  }
  return record;
}

}  // namespace clweave::exec
