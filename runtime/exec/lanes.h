#pragma once

#include <clweave/counters.h>
#include <clweave/options.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "runtime/exec/event_pool.h"
#include "runtime/exec/turn.h"
#include "runtime/inspect/history.h"
#include "runtime/opencl/device.h"
#include "runtime/opencl/queue.h"
#include "runtime/plan/kernel_costs.h"
#include "runtime/plan/planner.h"

namespace clweave::exec {

/// An in-order queue that is no lane, for one task at a time.
struct SideQueue {
  opencl::Queue queue;
  plan::Stamp last_task;
  bool is_lent = false;
  plan::DeviceId device = 0;
  std::string name = {};
  /// In a trace, a marker before the commands of the native task that has it.
  opencl::Event opening = {};
};

/// Carries out the planner's steps on the devices' queues. Needs the executor's lock.
class Lanes {
 public:
  /// The mapping is not `automatic`.
  Lanes(const opencl::Device& common, std::span<const opencl::Device> devices, Mapping mapping,
        inspect::History& history);

  /// Picks the task's lane, and waits if too much is in flight. May decline to time the task.
  plan::LaneId choose(plan::Demand& demand) {
    // Out of order, every task has an event anyway, so stacking light ones would save nothing.
    if (!in_order()) {
      demand.cost = std::max(demand.cost, plan::kLightBelow);
      turn_.set_marker_buffer(marker_buffers_[demand.device].handle());
    }
    const plan::LaneId lane = planner_.choose(demand);
    if (queue_of(lane).queue() == nullptr) open_lane(lane);
    demand.is_timed = (demand.must_be_timed || (demand.is_timed && planner_.costs_matter())) &&
                      find_timer(lane, demand.must_be_timed);
    if (is_fuller_than(4, lane)) wait_for_room(lane);
    return lane;
  }

  /// A task is issued by `begin`, then its commands on `turn()`, then `end`.
  const plan::Step& begin(plan::LaneId lane, const plan::Demand& demand) {
    const plan::Step& step = planner_.place(lane, demand);
    if (step.has_prelude) [[unlikely]]
      gather_waits(step, demand.is_timed);
    if (demand.is_timed) timer_->last_task = step.stamp;
    turn_.begin(demand.is_timed ? timer_->queue() : queue_of(lane).queue(), step.signals);
    return step;
  }
  Turn& turn() { return turn_; }
  /// The times of the step at hand go into the history.
  void trace(Traced task) { traced_ = std::move(task); }
  /// Ends the step with a marker in place of a command, which keeps the lane's waits and event.
  void stand_in(const plan::Step& step);
  /// `watch` is null unless the demand was watched or timed.
  void end(const plan::Step& step, Watch* watch) {
    queue_of(step.stamp.lane).is_flushed = false;
    if (step.signals) [[unlikely]]
      add_event(step, watch);
  }

  /// A queue for a native task, on which commands start after `gate`, which is watched.
  SideQueue& lend_queue(plan::Stamp gate);
  /// An event after all that is on the queue.
  opencl::Event end_of(const SideQueue& lent);
  static void take_back(SideQueue& lent, plan::Stamp last_task) {
    lent.last_task = last_task;
    lent.is_lent = false;
  }

  /// Makes sure that the host will hear of the task.
  void cover(plan::Stamp task);
  /// As the event pool's, for any task.
  bool notify(plan::Stamp task, Watch::Callback callback);
  /// Whether the lane's next task follows a given one anyway.
  [[nodiscard, gnu::noinline]] std::function<bool(plan::Stamp)> follows_on(
      plan::LaneId lane) const {
    return [this, lane](plan::Stamp task) { return planner_.precedes(task, lane); };
  }
  /// Those of one device, or of all.
  void add_tails(plan::Frontier& tasks, std::optional<plan::DeviceId> device = std::nullopt) const;
  /// Takes out of the demand all that is on other devices, and returns the tasks among it.
  plan::Frontier take_foreign(plan::Demand& demand) const;

  /// Gives an event to every tail, so that all work so far will be retired. Returns the tails.
  plan::Frontier seal();
  /// The same for lanes with no event in flight: the others will be heard from anyway.
  void seal_silent();
  void flush();
  void wait_for(const plan::Frontier& tasks);

  /// Tells the planner and the cost models what has been retired.
  void catch_up() {
    if (events_->has_news()) read_news();
  }
  [[nodiscard]] bool has_fault() const { return news_.has_fault; }
  EventPool::Fault take_fault();

  /// Costs choose between in-order queues, and decide nothing under the other mappings.
  [[nodiscard]] plan::SamplingClimate climate() const {
    return {mapping_ == Mapping::in_order_queues && planner_.is_contended(), news_.surprises};
  }
  [[nodiscard]] const plan::Planner& planner() const { return planner_; }
  [[nodiscard]] const std::shared_ptr<EventPool>& events() const { return events_; }
  Counters& counters() { return counters_; }
  [[nodiscard]] Mapping mapping() const { return mapping_; }
  [[nodiscard]] std::string name_of(plan::LaneId lane) const;

 private:
  struct LaneQueue {
    opencl::Queue queue;
    bool is_flushed = true;
  };

  [[nodiscard]] bool in_order() const { return mapping_ != Mapping::out_of_order_queue; }
  [[nodiscard]] std::string prefix_for(plan::DeviceId device) const;
  LaneQueue& queue_of(plan::LaneId lane) {
    return queues_[in_order() ? lane : planner_.lane(lane).device];
  }
  [[gnu::cold]] void open_lane(plan::LaneId lane);
  void open(opencl::Queue& queue, plan::LaneId beside, opencl::QueueKind kind,
            bool profiles = false);
  [[gnu::cold]] bool find_timer(plan::LaneId lane, bool insists);
  [[nodiscard]] bool is_fuller_than(std::size_t quarters, plan::LaneId lane) const {
    const plan::Lane& state = planner_.lane(lane);
    return planner_.unfinished() >= most_tasks_ / 4 * quarters ||
           state.tail.sequence - state.finished >= device_.quirks.queue_depth / 4 * quarters;
  }
  void gather_waits(const plan::Step& step, bool is_timed);
  [[gnu::cold]] void wait_for_room(plan::LaneId lane);
  opencl::Event flushed_marker(const opencl::Queue& queue);
  void add_marker(plan::Stamp tail);
  void add_event(const plan::Step& step, Watch* watch);
  void seal(plan::LaneId lane);
  bool flush(LaneQueue& lane);
  bool flush(const opencl::Queue& queue);
  [[gnu::cold]] void read_news();

  const opencl::Device& device_;  // What all have in common.
  std::span<const opencl::Device> devices_;
  Mapping mapping_;
  inspect::History& history_;
  plan::LaneLimits limits_;
  std::size_t most_tasks_;
  plan::Planner planner_;
  std::vector<LaneQueue> queues_;
  // For the rare timed launch: events on such a queue cost NVIDIA four times as much.
  std::vector<std::array<SideQueue, 8>> profiling_queues_;
  std::vector<opencl::Memory> marker_buffers_;
  std::deque<SideQueue> native_queues_;
  std::size_t timers_forced_ = 0;
  SideQueue* timer_ = nullptr;  // For the task being issued.
  Traced traced_;               // The same.
  std::shared_ptr<EventPool> events_;
  EventPool::News news_;
  Counters counters_;
  Turn turn_;
};

}  // namespace clweave::exec
