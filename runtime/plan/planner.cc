#include "runtime/plan/planner.h"

#include <algorithm>

namespace clweave::plan {
namespace {

// The host hears from a lane after this many light tasks, or a quarter as many heavy ones.
constexpr unsigned kCheckpointWeight = 128;
constexpr unsigned kHeavyWeight = 4;
// For how many tasks contention is expected to come again.
constexpr std::uint64_t kContentionMemory = 256;
// How many speculative signals are earned by a wait that one served or would have, and by a wait
// that came too late for want of one.
constexpr unsigned kCreditForWait = 8;
constexpr unsigned kCreditForLateWait = 64;
constexpr unsigned kMostCredit = 256;
// Without credit, one task in this many may get a speculative signal, a few in a row.
constexpr std::uint64_t kTasksPerGuess = 64;
constexpr std::uint64_t kGuessesInARow = 3;

bool covers(LaneId lane, const Point& point, Stamp task) {
  return task.sequence <= (task.lane == lane ? point.sequence : point.seen_on(task.lane));
}

}  // namespace

Planner::Planner(LaneLimits limits, bool in_order) : limits_(limits), in_order_(in_order) {
  const std::size_t most = limits.compute + limits.transfer;
  lanes_.reserve(most);
  needs_.reserve(most);
  step_.markers.reserve(most);
  step_.waits.reserve(most);
}

LaneId Planner::choose_anew(const Demand& demand) {
  const LaneChoice choice = survey_lanes(lanes_, limits_, demand);
  if (choice.lane == lanes_.size()) {
    lanes_.emplace_back(memory_.resource(), choice.is_for_transfers);
  }
  is_crowded_ = choice.is_crowded;
  if (is_crowded_) {
    contended_until_ = placed_ + kContentionMemory;
    lanes_[choice.lane].last_crowded = lanes_[choice.lane].tail.sequence + 1;
  }
  return choice.lane;
}

[[gnu::flatten]] const Step& Planner::place(LaneId id, const Demand& demand) {
  step_.markers.clear();
  step_.waits.clear();
  const Lane& lane = lanes_[id];
  if (lane.tail_needs_marker() && may_speculate(demand) &&
      (spend_credit() || spend_guess(lane, demand))) {
    mark_tail_in_case(id);
  }
  find_needs(id, demand);
  if (!needs_.empty()) meet_needs(id);
  append(id, demand);
  return step_;
}

// A marker comes late: it also waits for whatever the lane has run since the task that matters.
// So where a fork is likely, the tail gets its signal before a heavy task buries it.
void Planner::mark_tail_in_case(LaneId id) {
  step_.markers.push_back(*signal_tail(id));
  lanes_[id].signals.back().is_speculative = true;
}

// With every lane taken the device has work enough, and a late wait loses nothing.
bool Planner::may_speculate(const Demand& demand) const {
  return !demand.is_light() && !is_crowded_ && limits_.compute > 1;
}

bool Planner::spend_credit() {
  if (credit_ == 0) return false;
  --credit_;
  return true;
}

bool Planner::spend_guess(const Lane& lane, const Demand& demand) {
  const bool tail_is_light = lane.tail.last_heavy < lane.tail.sequence;
  if (!demand.may_have_siblings && !tail_is_light) return false;
  if (guesses_paid_until_ > placed_ + (kGuessesInARow - 1) * kTasksPerGuess) return false;
  guesses_paid_until_ = std::max(guesses_paid_until_, placed_) + kTasksPerGuess;
  return true;
}

void Planner::find_needs(LaneId id, const Demand& demand) {
  const Lane& lane = lanes_[id];
  const bool queue_keeps_order = in_order_ && !demand.is_timed && !lane.tail_is_timed;
  if (!queue_keeps_order && lane.finished < lane.tail.sequence) add_need({id, lane.tail.sequence});
  for (const Stamp dependency : demand.dependencies) {
    if (!precedes(dependency, id)) add_need(dependency);
  }
}

void Planner::add_need(Stamp task) {
  needs_.push_back({task, &lanes_[task.lane].point_after(task.sequence)});
}

void Planner::meet_needs(LaneId id) {
  if (needs_.size() > 1) drop_implied_needs();
  for (const Need& need : needs_) {
    if (need.point == nullptr) continue;
    if (need.task.lane != id) learn_from_wait(need);
    wait_for(id, need);
  }
  needs_.clear();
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

void Planner::append(LaneId id, const Demand& demand) {
  Lane& lane = lanes_[id];
  Point& tail = lane.tail;
  step_.stamp = {id, ++tail.sequence};
  lane.last_used = ++placed_;
  lane.tail_is_timed = demand.is_timed;
  lane.tail_follows = demand.dependencies.on(id);
  if (demand.is_light()) {
    lane.unwatched_weight += 1;
  } else {
    lane.unwatched_weight += kHeavyWeight;
    tail.last_heavy = tail.sequence;
    tail.time = std::max(tail.time, now_) + demand.cost;
  }

  step_.is_watched =
      demand.is_watched || demand.is_timed || lane.unwatched_weight >= kCheckpointWeight;
  const bool must_signal = step_.is_watched || !in_order_;
  // On PoCL a launch's own event is free, while a marker costs as much as another launch.
  step_.signals = must_signal || (may_speculate(demand) && spend_credit());
  if (!step_.signals) return;
  add_signal(lane, !must_signal);
  if (step_.is_watched) lane.unwatched_weight = 0;
}

std::optional<Stamp> Planner::signal_tail(LaneId id) {
  Lane& lane = lanes_[id];
  if (!lane.tail_needs_marker()) return std::nullopt;
  add_signal(lane, false);
  lane.unwatched_weight = 0;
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
