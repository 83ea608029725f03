#include "runtime/replay/trial.h"

#include <algorithm>

namespace clweave::replay {
namespace {

constexpr std::size_t kSamplesOfShape = 3;
constexpr std::size_t kMostSamples = 1024;

bool is_known(const exec::Timing& timing) { return timing.end.load() != plan::Duration(); }

}  // namespace

std::optional<plan::Duration> Trial::time() const {
  if (!is_known(start_) || !is_known(end_)) return std::nullopt;
  return std::max(end_.end.load() - start_.end.load(), plan::Duration());
}

std::shared_ptr<exec::Timing> Trial::watch(plan::Node unit, const exec::Launch& launch) {
  Samples& samples = shapes_[{&launch.kernel(), launch.magnitude}];
  seen_.push_back({unit, launch.grid.global.count(), &samples});
  if (samples.size() == kSamplesOfShape || timings_.size() == kMostSamples) return nullptr;
  samples.push_back(&timings_.emplace_back());
  return {shared_from_this(), &timings_.back()};
}

bool Trial::report(Costs& costs, bool keeps_lower_costs) const {
  bool is_in_doubt = false;
  for (const auto& [unit, items, samples] : seen_) {
    costs.items[unit] = items;
    std::optional<plan::Duration> best;
    for (const exec::Timing* sample : *samples) {
      if (is_known(*sample))
        best = std::min(best.value_or(plan::Duration::max()),
                        sample->end.load() - sample->start.load());
    }
    if (!best) continue;
    costs.times[unit] = keeps_lower_costs ? std::min(*best, costs.times[unit]) : *best;
    is_in_doubt = is_in_doubt || (samples->size() < kSamplesOfShape && *best >= plan::kLightBelow);
  }
  return is_in_doubt;
}

}  // namespace clweave::replay
