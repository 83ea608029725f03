#include "runtime/exec/lanes.h"

#include <clweave/error.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

namespace clweave::exec {
namespace {

constexpr std::size_t kMostTasksInFlight = 8192;
constexpr std::chrono::microseconds kNapWhenFull(400);

plan::LaneLimits limits_for(const opencl::Device& best, std::size_t devices, Mapping mapping) {
  constexpr std::size_t kTransferLanes = 8;
  const std::size_t share = plan::kMostLanes / std::max<std::size_t>(devices, 2);
  if (mapping == Mapping::serial) return {1, 0, devices};
  if (mapping == Mapping::out_of_order_queue) return {share, 0, devices};  // No queue each.
  // One-group kernels fill a device at one for each compute unit. An H100 runs 128 at once.
  return {std::min(std::clamp<std::size_t>(best.compute_units, 32, 128), share - kTransferLanes),
          kTransferLanes, devices};
}

}  // namespace

Lanes::Lanes(const opencl::Device& common, std::span<const opencl::Device> devices, Mapping mapping,
             inspect::History& history)
    : device_(common),
      devices_(devices),
      mapping_(mapping),
      history_(history),
      limits_(limits_for(common, devices.size(), mapping)),
      most_tasks_(in_order() ? kMostTasksInFlight
                             : std::min(kMostTasksInFlight, common.quirks.queue_depth)),
      planner_(limits_, in_order(), history.is_traced()),
      queues_(in_order() ? limits_.in_all() : devices.size()),
      profiling_queues_(devices.size()),
      events_(std::make_shared<EventPool>(limits_.in_all(), common.quirks)),
      turn_(in_order(), counters_) {
  news_.finished.reserve(limits_.in_all());
  news_.samples.reserve(limits_.compute);
  if (in_order()) return;
  for (const opencl::Device& device : devices) marker_buffers_.emplace_back(device, 1);
}

void Lanes::open_lane(plan::LaneId lane) {
  open(queue_of(lane).queue, lane,
       in_order() ? opencl::QueueKind::in_order : opencl::QueueKind::out_of_order);
}

void Lanes::open(opencl::Queue& queue, plan::LaneId beside, opencl::QueueKind kind, bool profiles) {
  if (queue() != nullptr) return;
  queue = opencl::create_queue(devices_[planner_.lane(beside).device], kind,
                               profiles || history_.is_traced());
  ++counters_.queues;
}

// A timed task should not queue behind one that it would not follow anyway.
bool Lanes::find_timer(plan::LaneId lane, bool insists) {
  auto& queues = profiling_queues_[planner_.lane(lane).device];
  if (history_.is_traced()) {  // The lane's own queue has the times.
    timer_ = queues.data();
    timer_->queue = queue_of(lane).queue;
    return true;
  }
  const auto free = std::ranges::find_if(queues, [&](const SideQueue& candidate) {
    return candidate.last_task.sequence == 0 || planner_.precedes(candidate.last_task, lane);
  });
  if (free == queues.end() && !insists) return false;
  timer_ = free != queues.end() ? &*free : &queues[timers_forced_++ % queues.size()];
  open(timer_->queue, lane, opencl::QueueKind::in_order, /*profiles=*/true);
  return true;
}

// Progress on any lane may make room, so there is no one event to wait for.
void Lanes::wait_for_room(plan::LaneId lane) {
  while (true) {
    events_->retire();
    catch_up();
    if (!is_fuller_than(3, lane)) return;
    seal_silent();
    std::this_thread::sleep_for(kNapWhenFull);
  }
}

void Lanes::gather_waits(const plan::Step& step, bool is_timed) {
  for (const plan::Stamp tail : step.markers) add_marker(tail);
  for (const plan::Stamp wait : step.waits) {
    // Another queue may depend on an event only once that event's queue has been flushed.
    if (in_order() || is_timed) flush(queue_of(wait.lane));
    turn_.wait_for(events_->find(wait));
  }
}

void Lanes::stand_in(const plan::Step& step) {
  traced_ = {};
  try {
    turn_.last([](const opencl::Enqueue& enqueue) { enqueue.marker(); });
  } catch (const Error& error) {
    turn_.forget_waits();
    events_->raise_fault(error.code());
  }
  end(step, nullptr);
}

void Lanes::add_event(const plan::Step& step, Watch* watch) {
  opencl::Event event = turn_.take_event();
  if (step.is_watched) {
    const bool is_timed = planner_.lane(step.stamp.lane).tail_is_timed;
    if (!(is_timed ? flush(timer_->queue) : flush(queue_of(step.stamp.lane)))) event = {};
  }
  Watch kept = watch != nullptr ? std::move(*watch) : Watch{};
  kept.traced = std::exchange(traced_, {});
  kept.light_run = planner_.lane(step.stamp.lane).light_run;
  events_->add(step.stamp, std::move(event), std::move(kept));
}

opencl::Event Lanes::flushed_marker(const opencl::Queue& queue) {
  opencl::Event event;
  try {
    opencl::Enqueue{.queue = queue(), .event = &event()}.marker();
    ++counters_.events;
  } catch (const Error& error) {
    events_->raise_fault(error.code());
  }
  if (!flush(queue)) return {};
  return event;
}

SideQueue& Lanes::lend_queue(plan::Stamp gate) {
  // Best is one whose last task the gate follows anyway. Past the limit, any free one will do.
  const plan::DeviceId device = planner_.lane(gate.lane).device;
  const bool may_open = native_queues_.size() < limits_.compute * limits_.devices;
  SideQueue* chosen = nullptr;
  for (SideQueue& candidate : native_queues_) {
    if (candidate.is_lent || candidate.device != device) continue;
    if (planner_.precedes(candidate.last_task, gate.lane)) {
      chosen = &candidate;
      break;
    }
    if (!may_open && (chosen == nullptr || candidate.last_task.lane == gate.lane)) {
      chosen = &candidate;
    }
  }
  if (chosen == nullptr) {
    chosen = &native_queues_.emplace_back();
    chosen->device = device;
    chosen->name = prefix_for(device) + "native queue " + std::to_string(native_queues_.size() - 1);
  }
  open(chosen->queue, gate.lane, opencl::QueueKind::in_order);
  if (opencl::Event event = events_->find(gate); event() != nullptr) {
    opencl::Enqueue{chosen->queue(), {&event(), 1}}.marker();
    ++counters_.waits;
  }
  if (history_.is_traced()) chosen->opening = flushed_marker(chosen->queue);
  chosen->is_lent = true;
  return *chosen;
}

opencl::Event Lanes::end_of(const SideQueue& lent) { return flushed_marker(lent.queue); }

void Lanes::add_marker(plan::Stamp tail) {
  LaneQueue& lane = queue_of(tail.lane);
  opencl::Event event = flushed_marker(lane.queue);
  lane.is_flushed = true;
  Watch watch;
  watch.light_run = planner_.lane(tail.lane).light_run;
  events_->add(tail, std::move(event), std::move(watch));
}

void Lanes::seal(plan::LaneId lane) {
  if (const auto tail = planner_.signal_tail(lane)) add_marker(*tail);
}

void Lanes::cover(plan::Stamp task) {
  if (task.sequence > planner_.lane(task.lane).last_signal) seal(task.lane);
  flush(queue_of(task.lane));
}

bool Lanes::notify(plan::Stamp task, Watch::Callback callback) {
  if (planner_.is_finished(task)) return false;
  cover(task);
  return events_->notify(task, std::move(callback));
}

void Lanes::add_tails(plan::Frontier& tasks, std::optional<plan::DeviceId> device) const {
  for (plan::LaneId lane = 0; lane < planner_.lane_count(); ++lane) {
    const plan::Stamp tail{lane, planner_.lane(lane).tail.sequence};
    if (!planner_.is_finished(tail) &&
        device.value_or(planner_.lane(lane).device) == planner_.lane(lane).device)
      tasks.add(tail);
  }
}

plan::Frontier Lanes::take_foreign(plan::Demand& demand) const {
  const auto is_foreign = [&](plan::LaneId lane) {
    return planner_.lane(lane).device != demand.device;
  };
  if (demand.home && is_foreign(*demand.home)) demand.home.reset();
  plan::Frontier foreign;
  demand.dependencies.erase_if([&](plan::Stamp task) {
    if (is_foreign(task.lane)) foreign.add(task);
    return is_foreign(task.lane);
  });
  return foreign;
}

plan::Frontier Lanes::seal() {
  plan::Frontier tails;
  add_tails(tails);
  for (const plan::Stamp tail : tails) cover(tail);
  return tails;
}

void Lanes::seal_silent() {
  for (plan::LaneId lane = 0; lane < planner_.lane_count(); ++lane) {
    if (planner_.lane(lane).signals.empty()) seal(lane);
  }
  flush();
}

void Lanes::flush() {
  for (LaneQueue& lane : queues_) flush(lane);
}

bool Lanes::flush(LaneQueue& lane) {
  return std::exchange(lane.is_flushed, true) || flush(lane.queue);
}

bool Lanes::flush(const opencl::Queue& queue) {
  try {
    opencl::flush(queue);
    return true;
  } catch (const Error& error) {
    events_->raise_fault(error.code());
    return false;
  }
}

void Lanes::wait_for(const plan::Frontier& tasks) {
  if (planner_.are_finished(tasks)) return;
  for (const plan::Stamp task : tasks) cover(task);
  flush();
  for (const plan::Stamp task : tasks) events_->wait_for(task);
  events_->retire();
  catch_up();
}

void Lanes::read_news() {
  events_->take_news(news_);
  for (const plan::Stamp stamp : news_.finished) planner_.finish(stamp);
  for (const Sample& sample : news_.samples) {
    sample.kernel->costs.add_sample(sample.magnitude, sample.duration);
  }
  news_.samples.clear();
  for (const auto& [number, times] : news_.reports) {
    if (inspect::Node* node = history_.find(number)) node->device_times = times;
  }
  news_.reports.clear();
}

std::string Lanes::name_of(plan::LaneId lane) const {
  const char* kind = planner_.lane(lane).is_for_transfers ? "transfer " : "queue ";
  return prefix_for(planner_.lane(lane).device) + (in_order() ? kind : "lane ") +
         std::to_string(lane);
}

std::string Lanes::prefix_for(plan::DeviceId device) const {
  return devices_.size() == 1 ? "" : "device " + std::to_string(device) + ", ";
}

EventPool::Fault Lanes::take_fault() {
  seal();
  news_.has_fault = false;
  return events_->take_fault();
}

}  // namespace clweave::exec
