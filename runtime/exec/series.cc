#include "runtime/exec/series.h"

#include <utility>

#include "runtime/exec/commands.h"
#include "runtime/exec/spoilage.h"

namespace clweave::exec {

Series::Series(Executor& executor, Nest* nest)
    : executor_(executor), lock_(executor.mutex_, std::defer_lock), nest_(nest) {
  executor.begin_call(lock_);
  if (executor.registry_.is_over_staging_limit()) executor.wait_for_backlog(lock_);
  if (nest_ != nullptr) nest_->swap(executor.latest_held_, executor.loop_);
}

Series::~Series() {
  if (nest_ != nullptr) nest_->swap(executor_.latest_held_, executor_.loop_);
}

void Series::follow(const plan::Guide& guide) {
  guide_ = &guide;
  if (guide.chain >= lane_of_chain_.size()) lane_of_chain_.resize(guide.chain + 1);
}

void Series::add(Task& task, const std::string* label, std::shared_ptr<Timing> timing,
                 Round unfused) {
  Executor& executor = executor_;
  if (executor.burst_.are_chores_due.load(std::memory_order_relaxed))
    executor.do_chores(/*has_lock=*/true);
  executor.lanes_.catch_up();  // A fault waits for the next call, when no shadow hides a buffer.
  executor.label_ = label;
  executor.find_place(task);
  executor.label_ = nullptr;
  place(task, guide_, std::move(timing), std::move(unfused));
}

void Series::place(Task& task, const plan::Guide* guide, std::shared_ptr<Timing> timing,
                   Round unfused) {
  Executor& executor = executor_;
  plan::Demand& demand = executor.demand_;
  demand.must_be_timed = timing != nullptr;
  executor.timing_ = std::move(timing);
  std::optional<plan::LaneId> unguided;
  std::optional<plan::LaneId>& lane = guide != nullptr ? lane_of_chain_[guide->chain] : unguided;
  if (lane) reserved_.reset(*lane);

  if (executor.must_hold(task) || (unfused && cause_of_inputs(task))) {
    lane.reset();
    executor.hold(task, std::move(unfused));
  } else {
    if (guide != nullptr) {
      if (lane) demand.home = lane;
      demand.is_foreseen = guide->is_continued || guide->is_awaited;
      demand.is_awaited = guide->is_awaited;
      demand.reserved = &reserved_;
    }
    const plan::Stamp stamp = executor.issue_now(task);
    lane = stamp.sequence != 0 ? std::optional(stamp.lane) : std::nullopt;
    if (lane && guide != nullptr && guide->is_continued) reserved_.set(*lane);
  }
  demand.forget_guidance();
  executor.timing_ = nullptr;
  executor.end_call();
}

// On NVIDIA the times of markers misrank schedules, so this fills a word instead.
void Series::add_stopwatch(Task& inputs, std::shared_ptr<Timing> timing) {
  Executor& executor = executor_;
  const cl_uint zero = 0;
  const auto word = executor.create_scratch({"stopwatch", sizeof zero});
  Task task = fill_task(executor.device_, inputs.name(), Region::of(*word),
                        std::as_bytes(std::span(&zero, 1)));
  task.device = 0;
  executor.find_contents(task);
  for (Use& use : inputs.uses) use.contents = use.buffer->current.get();
  executor.number_and_find_dependencies(inputs);
  place(task, nullptr, std::move(timing), nullptr);
}

}  // namespace clweave::exec
