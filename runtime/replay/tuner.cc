#include "runtime/replay/tuner.h"

#include <algorithm>
#include <utility>

namespace clweave::replay {
namespace {

// As for an eager launch, a kernel counts as heavy until it is timed.
constexpr plan::Duration kUnknownCost = std::chrono::microseconds(50);
// Doubles with each survey, so that costs that never settle do not keep the tuner busy.
constexpr std::uint64_t kFewestReplaysBetweenSurveys = 8;

}  // namespace

Tuner::Tuner(api::State& state, std::shared_ptr<const Blueprint> blueprint)
    : blueprint_(std::move(blueprint)),
      lowering_(blueprint_->fused ? *blueprint_->fused : blueprint_->plain),
      costs_(blueprint_->script, lowering_, kUnknownCost),
      is_tuning_(state.mapping != Mapping::serial && state.settings.fusion != Fusion::always &&
                 !state.checker && lowering_.units.size() > 1) {
  if (state.mapping == Mapping::serial) {
    schedules_.push_back(Schedule::in_order(state, blueprint_, lowering_));
    return;
  }
  schedules_.push_back(
      Schedule::planned(state, blueprint_, lowering_, no_bundles(lowering_), costs_));
  if (state.settings.fusion != Fusion::always || blueprint_->bundles.kernels.empty()) return;
  std::ranges::fill(costs_.times, plan::Duration());
  schedules_.push_back(Schedule::planned(state, blueprint_, lowering_,
                                         choose_bundles(state, *blueprint_, costs_, Daring::folds),
                                         costs_));
  leader_ = 1;
}

bool Tuner::wants_survey() const {
  if (surveys_ == 0 || doubts_costs_) return true;
  return (is_outgrown_ || (tournament_ && tournament_->is_outdated())) &&
         replays_since_survey_ >> std::min(surveys_, 32U) >= kFewestReplaysBetweenSurveys;
}

Tuner::Choice Tuner::choose(api::State& state) {
  Lock lock(mutex_);
  ++replays_since_survey_;
  if (trial_.use_count() == 1) conclude_trial(state, lock);
  if (!is_tuning_ || trial_ || is_planning_) return {schedules_[leader_]};
  if (wants_survey()) return {schedules_[0], trial_ = std::make_shared<Trial>(std::nullopt)};
  const auto tried =
      tournament_ && !tournament_->is_outdated() ? tournament_->next_trial() : std::nullopt;
  if (!tried) return {schedules_[leader_]};
  return {schedules_[*tried], trial_ = std::make_shared<Trial>(tried)};
}

void Tuner::conclude_trial(api::State& state, Lock& lock) {
  const std::shared_ptr<Trial> trial = std::move(trial_);
  if (trial->state == Trial::State::unsubmitted) return;
  if (const auto schedule = trial->schedule) {
    // Bundles are never kept on trust.
    tournament_->report(*schedule, trial->time().value_or(std::chrono::hours(1 + *schedule)));
    leader_ = tournament_->leader();
    return;
  }
  const bool was_in_doubt = doubts_costs_;
  doubts_costs_ = trial->report(costs_, was_in_doubt) && !was_in_doubt;
  surveys_ += doubts_costs_ ? 0 : 1;
  if (doubts_costs_) return;

  // Planning uploads tables, which may wait for host tasks that replay this very graph.
  is_planning_ = true;
  lock.unlock();
  std::vector<std::shared_ptr<const Schedule>> contenders;
  const exec::Cause failure = exec::attempt([&] { contenders = plan_contenders(state); });
  lock.lock();
  is_planning_ = is_outgrown_ = false;
  replays_since_survey_ = 0;
  if (failure) failure->rethrow();
  schedules_ = std::move(contenders);
  leader_ = 0;
  std::vector<std::size_t> launches;
  for (const auto& schedule : schedules_) launches.push_back(schedule->steps.size());
  if (!blueprint_->bundles.kernels.empty()) tournament_.emplace(launches);
}

std::vector<std::shared_ptr<const Schedule>> Tuner::plan_contenders(api::State& state) const {
  std::vector<std::vector<plan::Bundle>> plans{no_bundles(lowering_)};
  for (const Daring daring : {Daring::keeps_groups, Daring::folds, Daring::folds_all_light}) {
    if (blueprint_->bundles.kernels.empty()) break;
    auto bundles = choose_bundles(state, *blueprint_, costs_, daring);
    if (bundles.size() < plans.back().size()) plans.push_back(std::move(bundles));
  }
  std::vector<std::shared_ptr<const Schedule>> contenders;
  contenders.reserve(plans.size());
  for (const auto& bundles : plans)
    contenders.push_back(Schedule::planned(state, blueprint_, lowering_, bundles, costs_));
  return contenders;
}

std::shared_ptr<const Schedule> Tuner::choose_unbundled() {
  const std::scoped_lock lock(mutex_);
  is_outgrown_ = true;
  return schedules_[0];
}

Tuner::Standing Tuner::standing() {
  const std::scoped_lock lock(mutex_);
  const bool is_decided = tournament_ && tournament_->is_decided();
  return {schedules_[leader_], !is_tuning_ || is_decided,
          is_decided && schedules_.size() > 1 && leader_ == 0};
}

}  // namespace clweave::replay
