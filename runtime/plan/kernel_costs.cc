#include "runtime/plan/kernel_costs.h"

#include <algorithm>
#include <cstddef>

namespace clweave::plan {
namespace {

// Unknown kernels count as heavy: wrongly spreading tasks costs 2x, wrongly stacking them 30x.
constexpr Duration kUnknownCost = std::chrono::microseconds(50);
// A first launch may include compiling or loading, so the shorter of two counts.
constexpr std::uint8_t kSamplesInRound = 2;
// How far above a known magnitude its cost is still a fair guess.
constexpr std::size_t kGuessReach = 2;

}  // namespace

void KernelCosts::review(Magnitude magnitude, SamplingClimate climate) {
  Entry& entry = entries_[magnitude];
  const bool is_new = entry.cost == Duration::zero();
  if (is_new) entry.cost = guess(magnitude);

  if (entry.cost < kLightBelow) {
    if (is_new || entry.surprises_seen != climate.surprises) start_round(entry);
  } else if (climate.lanes_are_contended && entry.contended_launches++ == 0) {
    start_round(entry);
  }
  entry.surprises_seen = climate.surprises;
}

void KernelCosts::expect_sample(Magnitude magnitude) {
  Entry& entry = entries_[magnitude];
  if (entry.samples_owed == 0) start_round(entry);
  --entry.samples_owed;
}

void KernelCosts::add_sample(Magnitude magnitude, Duration measured) {
  Entry& entry = entries_[magnitude];
  measured = std::max(measured, Duration(1));
  entry.cost = entry.awaits_first_sample ? measured : std::min(entry.cost, measured);
  entry.awaits_first_sample = false;
  entry.usual = entry.usual == Duration::zero()
                    ? measured
                    : std::min(measured, entry.usual * 9 / 8 + Duration(1));
}

void KernelCosts::start_round(Entry& entry) {
  entry.samples_owed = kSamplesInRound;
  entry.awaits_first_sample = true;
}

Duration KernelCosts::guess(Magnitude magnitude) const {
  const std::size_t first = magnitude - std::min<std::size_t>(magnitude, kGuessReach);
  for (std::size_t other = first; other < entries_.size(); ++other) {
    const Duration cost = entries_[other].cost;
    if (cost != Duration::zero() && cost < kLightBelow) return cost;
  }
  return kUnknownCost;
}

}  // namespace clweave::plan
