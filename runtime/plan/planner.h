#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/plan/demand.h"
#include "runtime/plan/lane.h"
#include "runtime/plan/lane_choice.h"
#include "runtime/plan/recycling_memory.h"

namespace clweave::plan {

/// What the executor must do for one task, in this order.
struct Step {
  /// Lanes whose tails get a marker with an event. Each names the tail.
  std::vector<Stamp> markers;
  /// The events that the task waits for.
  std::vector<Stamp> waits;
  /// There are markers or waits.
  bool has_prelude = false;
  Stamp stamp;
  /// The task needs an event.
  bool signals = false;
  /// The host will poll that event, so the queue must be flushed.
  bool is_watched = false;
};

/// Puts tasks on lanes and decides which events and waits that takes. The same calls give the same
/// decisions: time enters only as costs and through `finish`.
class Planner {
 public:
  /// If lanes are not `in_order` queues, every task has an event and waits keep a lane's order.
  /// A trace needs an event for every task too.
  Planner(LaneLimits limits, bool in_order, bool is_traced = false);

  /// Opens the lane if it is new.
  LaneId choose(const Demand& demand) {
    is_crowded_ = false;
    if (continues_chain(lanes_, limits_, demand)) [[likely]]
      return *demand.home;
    return choose_anew(demand);
  }
  /// Appends the task to the lane. The step is valid until the next call.
  const Step& place(LaneId id, const Demand& demand) {
    Lane& lane = lanes_[id];
    const bool may_fork = may_speculate(demand) && (credit_ != 0 || may_guess(lane, demand));
    if (may_fork || !queue_keeps_order(lane, demand) || step_.has_prelude ||
        !std::ranges::all_of(demand.dependencies, [&](Stamp task) { return precedes(task, id); }))
        [[unlikely]] {
      plan_prelude(id, demand);
    }
    append(id, lane, demand);
    return step_;
  }
  /// Gives the lane's tail a signal. Returns the tail if that takes a marker.
  std::optional<Stamp> signal_tail(LaneId id);
  /// Takes note that the lane has finished up to the given signal.
  void finish(Stamp stamp);

  [[nodiscard]] bool are_finished(const Frontier& stamps) const {
    return std::ranges::all_of(stamps, [this](Stamp stamp) { return is_finished(stamp); });
  }
  [[nodiscard]] bool is_finished(Stamp stamp) const {
    return stamp.sequence <= lanes_[stamp.lane].finished;
  }
  /// Whether the lane's next task follows `stamp` without waiting for it.
  [[nodiscard]] bool precedes(Stamp stamp, LaneId id) const {
    return stamp.lane == id || is_finished(stamp) ||
           stamp.sequence <= lanes_[id].tail.seen_on(stamp.lane);
  }
  [[nodiscard]] const Lane& lane(LaneId id) const { return lanes_[id]; }
  [[nodiscard]] LaneId lane_count() const { return static_cast<LaneId>(lanes_.size()); }
  [[nodiscard]] std::size_t unfinished() const { return placed_ - finished_; }
  [[nodiscard]] bool is_contended() const { return placed_ < contended_until_; }
  /// Whether a cost has lately decided anything. For chains on lanes of their own it never does.
  [[nodiscard]] bool costs_matter() const {
    return is_contended() || (last_stacked_ != 0 && placed_ - last_stacked_ < kTasksPerCheckpoint);
  }

 private:
  struct Need {
    Stamp task;
    const Point* point = nullptr;  // Null once the other waits are known to imply it.
    unsigned covered_by = 0;
  };

  // The host hears from a lane at least this often.
  static constexpr Sequence kTasksPerCheckpoint = 128;
  // Without credit, one task in this many may get a speculative signal, a few in a row.
  static constexpr std::uint64_t kTasksPerGuess = 256;
  static constexpr std::uint64_t kGuessesInARow = 3;

  // What a task that continues its chain goes through is inline. The rest is not.
  [[nodiscard]] bool queue_keeps_order(const Lane& lane, const Demand& demand) const {
    return in_order_ && !demand.is_timed && !lane.tail_is_timed;
  }

  // With every lane taken the device has work enough, and a late wait loses nothing.
  [[nodiscard]] bool may_speculate(const Demand& demand) const {
    return !demand.is_light() && !demand.is_foreseen && !is_crowded_ && limits_.compute > 1;
  }

  [[nodiscard]] bool may_guess(const Lane& lane, const Demand& demand) const {
    const bool tail_is_light = lane.tail.last_heavy < lane.tail.sequence;
    return (demand.may_have_siblings || tail_is_light) &&
           guesses_paid_until_ <= placed_ + (kGuessesInARow - 1) * kTasksPerGuess;
  }

  void append(LaneId id, Lane& lane, const Demand& demand) {
    Point& tail = lane.tail;
    step_.stamp = {id, ++tail.sequence};
    lane.last_used = ++placed_;
    lane.tail_is_timed = demand.is_timed;
    lane.tail_follows = demand.dependencies.on(id);
    if (demand.is_light()) {
      if (std::max(lane.tail_follows, lane.finished) + 1 != tail.sequence) last_stacked_ = placed_;
    } else {
      tail.last_heavy = tail.sequence;
      tail.time = std::max(tail.time, now_) + demand.cost;
    }
    step_.is_watched = demand.is_watched || demand.is_timed ||
                       tail.sequence - lane.last_watched >= kTasksPerCheckpoint;
    const bool is_needed = step_.is_watched || signals_all_ || demand.is_awaited;
    step_.signals = is_needed || (credit_ != 0 && may_speculate(demand));
    if (step_.signals) [[unlikely]]
      signal_task(lane, !is_needed);
  }

  LaneId choose_anew(const Demand& demand);
  void plan_prelude(LaneId id, const Demand& demand);
  void mark_tail_in_case(LaneId id, const Demand& demand);
  void find_needs(LaneId id, const Demand& demand);
  void drop_implied_needs();
  void learn_from_wait(const Need& need);
  void wait_for(LaneId id, const Need& need);
  void signal_task(Lane& lane, bool is_speculative);
  void add_signal(Lane& lane, bool is_speculative);

  LaneLimits limits_;
  bool in_order_;
  bool signals_all_;
  RecyclingMemory memory_;
  std::vector<Lane> lanes_;
  std::vector<Need> needs_;
  Step step_;

  bool is_crowded_ = false;  // Of the last choice.
  unsigned credit_ = 0;      // Speculative signals that recent waits have earned.
  Duration now_{};
  // These count tasks.
  std::uint64_t placed_ = 0;
  std::uint64_t finished_ = 0;
  std::uint64_t contended_until_ = 0;
  std::uint64_t last_stacked_ = 0;  // The last light task to queue behind unrelated ones.
  std::uint64_t guesses_paid_until_ = 0;
};

}  // namespace clweave::plan
