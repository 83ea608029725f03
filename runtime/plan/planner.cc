#include "runtime/plan/planner.h"

#include <algorithm>

namespace clweave::plan {
namespace {

// For how many tasks contention is expected to come again.
constexpr std::uint64_t kContentionMemory = 256;
// How many speculative signals are earned by a wait that one served or would have, and by a wait
// that came too late for want of one.
constexpr unsigned kCreditForWait = 8;
constexpr unsigned kCreditForLateWait = 64;
constexpr unsigned kMostCredit = 256;

bool covers(LaneId lane, const Point& point, Stamp task) {
  return task.sequence <= (task.lane == lane ? point.sequence : point.seen_on(task.lane));
}

}  // namespace

Planner::Planner(LaneLimits limits, bool in_order, bool is_traced)
    : limits_(limits), in_order_(in_order), signals_all_(is_traced || !in_order) {
  const std::size_t most = limits.in_all();
  lanes_.reserve(most);
  needs_.reserve(most);
  step_.markers.reserve(most);
  step_.waits.reserve(most);
}

LaneId Planner::choose_anew(const Demand& demand) {
  const LaneChoice choice = survey_lanes(lanes_, limits_, demand);
  if (choice.lane == lanes_.size()) {
    lanes_.emplace_back(memory_.resource(), demand.device, choice.is_for_transfers);
  }
  is_crowded_ = choice.is_crowded;
  if (is_crowded_) {
    contended_until_ = placed_ + kContentionMemory;
    lanes_[choice.lane].last_crowded = lanes_[choice.lane].tail.sequence + 1;
  }
  return choice.lane;
}

void Planner::plan_prelude(LaneId id, const Demand& demand) {
  step_.markers.clear();
  step_.waits.clear();
  mark_tail_in_case(id, demand);
  find_needs(id, demand);
  if (needs_.size() > 1) drop_implied_needs();
  for (const Need& need : needs_) {
    if (need.point == nullptr) continue;
    if (need.task.lane != id) learn_from_wait(need);
    wait_for(id, need);
  }
  step_.has_prelude = !step_.markers.empty() || !step_.waits.empty();
}

// A marker comes late: it also waits for whatever the lane has run since the task that matters.
// So where a fork is likely, the tail gets its signal before a heavy task buries it.
void Planner::mark_tail_in_case(LaneId id, const Demand& demand) {
  Lane& lane = lanes_[id];
  if (!lane.tail_needs_marker() || !may_speculate(demand)) return;
  if (credit_ != 0) {
    --credit_;
  } else if (may_guess(lane, demand)) {
    guesses_paid_until_ = std::max(guesses_paid_until_, placed_) + kTasksPerGuess;
  } else {
    return;
  }
  step_.markers.push_back(*signal_tail(id));
  lane.signals.back().is_speculative = true;
}

void Planner::find_needs(LaneId id, const Demand& demand) {
  needs_.clear();
  const auto need = [&](Stamp task) {
    needs_.push_back({task, &lanes_[task.lane].point_after(task.sequence)});
  };
  const Lane& lane = lanes_[id];
  if (!queue_keeps_order(lane, demand) && lane.finished < lane.tail.sequence) {
    need({id, lane.tail.sequence});
  }
  for (const Stamp dependency : demand.dependencies) {
    if (!precedes(dependency, id)) need(dependency);
  }
}

// Leaves waits of which none can go. A wait can go if each need that it covers has another cover.
void Planner::drop_implied_needs() {
  const auto for_each_covered = [&](const Need& wait, auto visit) {
    for (Need& need : needs_) {
      if (covers(wait.task.lane, *wait.point, need.task)) visit(need);
    }
  };
  for (const Need& wait : needs_) for_each_covered(wait, [](Need& need) { ++need.covered_by; });
  for (Need& wait : needs_) {
    bool is_only_cover = false;
    for_each_covered(wait, [&](Need& need) { is_only_cover |= need.covered_by == 1; });
    if (is_only_cover) continue;
    for_each_covered(wait, [](Need& need) { --need.covered_by; });
    wait.point = nullptr;
  }
}

void Planner::learn_from_wait(const Need& need) {
  contended_until_ = placed_ + kContentionMemory;
  const Lane& source = lanes_[need.task.lane];
  if (source.last_crowded >= need.task.sequence) return;  // Credit would not have been spent.
  const Signal* signal = source.signal_after(need.task.sequence);
  if (need.point->last_heavy > need.task.sequence) {
    credit_ += kCreditForLateWait;
  } else if (signal != nullptr ? signal->is_speculative
                               : need.point->last_heavy == need.task.sequence) {
    credit_ += kCreditForWait;
  }
  credit_ = std::min(credit_, kMostCredit);
}

void Planner::wait_for(LaneId id, const Need& need) {
  const LaneId source = need.task.lane;
  if (need.task.sequence > lanes_[source].last_signal)
    step_.markers.push_back(*signal_tail(source));
  const Point& point = *need.point;
  step_.waits.push_back({source, point.sequence});
  if (source == id) return;

  Point& tail = lanes_[id].tail;
  tail.clock.resize(std::max({tail.clock.size(), point.clock.size(), std::size_t{source} + 1}));
  for (std::size_t other = 0; other < point.clock.size(); ++other) {
    tail.clock[other] = std::max(tail.clock[other], point.clock[other]);
  }
  tail.clock[source] = std::max(tail.clock[source], point.sequence);
  if (point.time > tail.time) {
    tail.time = point.time;
    tail.last_heavy = tail.sequence + 1;
  }
}

// Credit buys the task's own event, not a marker later: on PoCL that is free, while a marker costs
// as much as another launch.
void Planner::signal_task(Lane& lane, bool is_speculative) {
  if (is_speculative) --credit_;
  if (step_.is_watched) lane.last_watched = lane.tail.sequence;
  add_signal(lane, is_speculative);
}

std::optional<Stamp> Planner::signal_tail(LaneId id) {
  Lane& lane = lanes_[id];
  if (!lane.tail_needs_marker()) return std::nullopt;
  add_signal(lane, false);
  lane.last_watched = lane.tail.sequence;
  return Stamp{id, lane.tail.sequence};
}

void Planner::add_signal(Lane& lane, bool is_speculative) {
  Signal& signal = lane.signals.emplace_back(Signal{Point(memory_.resource()), is_speculative});
  signal.point = lane.tail;
  const bool is_light_run = lane.tail.last_heavy <= lane.last_signal;
  lane.light_run = is_light_run ? static_cast<unsigned>(lane.tail.sequence - lane.last_signal) : 0;
  lane.last_signal = lane.tail.sequence;
}

void Planner::finish(Stamp stamp) {
  if (is_finished(stamp)) return;
  Lane& lane = lanes_[stamp.lane];
  finished_ += stamp.sequence - lane.finished;
  lane.finished = stamp.sequence;
  while (!lane.signals.empty() && lane.signals.front().point.sequence <= stamp.sequence) {
    now_ = std::max(now_, lane.signals.front().point.time);
    lane.signals.pop_front();
  }
}

}  // namespace clweave::plan
