#include "runtime/plan/tournament.h"

#include <algorithm>

namespace clweave::plan {
namespace {

using std::chrono::microseconds;

// No driver launches faster, so a schedule need not be tried to be known to take this long.
constexpr Duration kCheapestLaunch = microseconds(2);
// Timing a replay costs this much at most, and may take one part in 200 of the time.
constexpr Duration kCostOfTiming = microseconds(50);
constexpr std::uint64_t kFewestReplaysBetweenChecks = 16;

}  // namespace

Tournament::Tournament(const std::vector<std::size_t>& launches) {
  for (const std::size_t count : launches) entries_.push_back({count});
}

// A timing cannot resolve a few launches, which still cost the host its time.
Duration Tournament::score(const Entry& entry) {
  if (entry.samples == 0) return Duration::max();
  return std::max<Duration>(entry.best, entry.launches * kCheapestLaunch) +
         std::min<std::size_t>(entry.launches, 8) * kCheapestLaunch;
}

std::optional<std::size_t> Tournament::wanted_trial() const {
  const Duration to_beat = score(entries_[leader_]);
  std::optional<std::size_t> wanted;
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    const Entry& entry = entries_[index];
    const auto is_close = [&](const Entry& other) {
      return &other != &entries_[leader_] && other.samples != 0 && score(other) / 3 * 2 < to_beat;
    };
    const bool is_in_close_race =
        index == leader_ ? std::ranges::any_of(entries_, is_close) : is_close(entry);
    const bool cannot_win = index != leader_ && entry.launches * kCheapestLaunch >= to_beat;
    if (cannot_win || entry.samples >= (is_in_close_race ? 5U : 2U)) continue;
    if (!wanted || std::pair(entry.samples, entry.launches) <
                       std::pair(entries_[*wanted].samples, entries_[*wanted].launches)) {
      wanted = index;
    }
  }
  return wanted;
}

std::optional<std::size_t> Tournament::next_trial() {
  if (const auto wanted = wanted_trial()) return wanted;
  const std::uint64_t period =
      std::max<std::uint64_t>(kFewestReplaysBetweenChecks,
                              200 * kCostOfTiming / (kCheapestLaunch + entries_[leader_].best / 4));
  if (surprises_ == 0 && ++replays_since_trial_ < period) return std::nullopt;
  replays_since_trial_ = 0;
  return leader_;
}

void Tournament::report(std::size_t schedule, Duration time) {
  Entry& entry = entries_[schedule];
  if (is_decided()) {
    const bool is_surprise =
        time > 3 * entry.best + kCostOfTiming || 3 * time + kCostOfTiming < entry.best;
    surprises_ = is_surprise ? surprises_ + 1 : 0;
    return;
  }
  entry.best = std::min(entry.best, time);
  ++entry.samples;
  leader_ = std::ranges::min_element(entries_, {}, score) - entries_.begin();
}

}  // namespace clweave::plan
