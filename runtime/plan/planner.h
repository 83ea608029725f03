#pragma once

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
  Planner(LaneLimits limits, bool in_order);

  /// Opens the lane if it is new.
  LaneId choose(const Demand& demand) {
    is_crowded_ = false;
    return continues_chain(lanes_, limits_, demand) ? *demand.home : choose_anew(demand);
  }
  /// Appends the task to the lane. The step is valid until the next call.
  const Step& place(LaneId id, const Demand& demand);
  /// Gives the lane's tail a signal. Returns the tail if that takes a marker.
  std::optional<Stamp> signal_tail(LaneId id);
  /// Takes note that the lane has finished up to the given signal.
  void finish(Stamp stamp);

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

 private:
  struct Need {
    Stamp task;
    const Point* point = nullptr;  // Null once the other waits are known to imply it.
    unsigned covered_by = 0;
  };

  LaneId choose_anew(const Demand& demand);
  void find_needs(LaneId id, const Demand& demand);
  [[gnu::noinline]] void add_need(Stamp task);
  [[gnu::noinline]] void meet_needs(LaneId id);
  [[gnu::noinline]] void mark_tail_in_case(LaneId id);
  void drop_implied_needs();
  void wait_for(LaneId id, const Need& need);
  void learn_from_wait(const Need& need);
  [[nodiscard]] bool may_speculate(const Demand& demand) const;
  bool spend_credit();
  bool spend_guess(const Lane& lane, const Demand& demand);
  void append(LaneId id, const Demand& demand);
  [[gnu::noinline]] void add_signal(Lane& lane, bool is_speculative);

  LaneLimits limits_;
  bool in_order_;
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
  std::uint64_t guesses_paid_until_ = 0;
};

}  // namespace clweave::plan
