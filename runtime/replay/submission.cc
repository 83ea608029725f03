#include "runtime/replay/submission.h"

#include <utility>

namespace clweave::replay {

Submission::Submission(api::State& state, const std::shared_ptr<const Schedule>& schedule, Run& run)
    : state_(state), schedule_(schedule), run_(run), has_plain_slots_(run.has_plain_slots()) {
  run.begin(state, schedule->lowering);
  const bool may_not_fit = state.executor.needs_care();
  has_plain_slots_ = has_plain_slots_ && !may_not_fit;
  for (const Step& step : schedule->steps) {
    if (step.fixed && may_not_fit) check_fits(step, schedule->fixed.get(*step.fixed));
    if (step.fixed || is_deferred(step)) continue;
    is_ready_ = prepare(step);
    if (!is_ready_) return;
  }
  if (!batch_) return;
  for (const exec::Task& task : batch_->tasks()) state.executor.check_fits(task);
}

void Submission::check_fits(const Step& step, const exec::Task& task) const {
  state_.executor.check_fits(task, /*whole=*/!step.label.empty());
}

bool Submission::prepare(const Step& step) {
  const Call& call = *schedule_->lowering.units[step.units[0]].call;
  std::optional<std::uint32_t> launch;
  if (call.kind != Call::Kind::launch) {
    run_.add_to(batch_ ? *batch_ : batch_.emplace(state_), call);
  } else if (const auto task = step.bundle ? step.bundle->task_for(state_, run_)
                                           : run_.launch_for(state_, call, batch_)) {
    check_fits(step, *task);
    launch = launches_.add(*task);
  }
  prepared_.push_back({launch, batch_ ? batch_->tasks().size() : 0});
  return launch || !step.bundle;
}

void Submission::submit(exec::Nest* nest, Trial* trial) {
  Trial* survey = trial != nullptr && !trial->schedule ? trial : nullptr;
  const bool is_timed = trial != nullptr && survey == nullptr;
  exec::Series series(state_.executor, nest);
  if (is_timed) add_stopwatch(series, trial->start());
  auto prepared = prepared_.begin();
  std::size_t in_batch = 0;
  for (std::size_t index = 0; index < schedule_->steps.size(); ++index) {
    const Step& step = schedule_->steps[index];
    if (!schedule_->guides.empty()) series.follow(schedule_->guides[index]);
    const auto add = [&](exec::Task&& task) { add_launch(series, step, task, survey); };
    if (step.fixed) {
      add(schedule_->fixed.get(*step.fixed));
      continue;
    }
    if (is_deferred(step)) {
      if (auto task =
              run_.launch_for(state_, *schedule_->lowering.units[step.units[0]].call, batch_))
        add(*std::move(task));
      continue;
    }
    if (prepared->launch) add(launches_.get(*prepared->launch));
    for (; in_batch < prepared->end_in_batch; ++in_batch) series.add(batch_->tasks()[in_batch]);
    ++prepared;
  }
  if (is_timed) add_stopwatch(series, trial->end());
  if (trial != nullptr) trial->state = Trial::State::submitted;
}

void Submission::add_launch(exec::Series& series, const Step& step, exec::Task& task,
                            Trial* survey) {
  const bool is_fused = !step.label.empty();
  series.add(task, is_fused ? &step.label : nullptr,
             survey != nullptr ? survey->watch(step.units[0], *task.launch()) : nullptr,
             is_fused && series.may_meet_spoilage() ? unfused(step) : nullptr);
}

exec::Round Submission::unfused(const Step& step) {
  if (!kept_run_) kept_run_ = std::make_shared<const Run>(run_);
  return [&state = state_, schedule = schedule_, &step, kept = kept_run_](exec::Nest& nest) {
    Run run = *kept;
    std::optional<api::Batch> batch(state);
    for (const plan::Node unit : step.units) {
      for (const Call* call : schedule->lowering.units[unit].calls()) {
        if (auto task = run.launch_for(state, *call, batch)) batch->add(*std::move(task));
      }
    }
    exec::Series series(state.executor, &nest);
    for (exec::Task& task : batch->tasks()) series.add(task);
    return nullptr;
  };
}

// It follows the last writer of everything that the graph can be seen by.
void Submission::add_stopwatch(exec::Series& series, std::shared_ptr<exec::Timing> timing) {
  exec::Task marker = exec::marker_task("time " + run_.blueprint().script.name);
  for (const auto* outside : {&run_.blueprint().slots, &run_.blueprint().captured}) {
    for (const auto& [root, footprint] : *outside)
      footprint.add_uses(marker, run_.storage_of(root), {});
  }
  for (exec::Use& use : marker.uses) use.mode = AccessMode::read;
  series.add_stopwatch(marker, std::move(timing));
}

}  // namespace clweave::replay
