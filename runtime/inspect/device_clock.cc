#include "runtime/inspect/device_clock.h"

#include <boost/math/tools/minima.hpp>

#include <algorithm>
#include <cmath>

namespace clweave::inspect {
namespace {

constexpr double kMostDrift = 500e-6;
// Samples scatter by microseconds, so a trace much shorter than this cannot tell a drift.
constexpr double kNanosecondsToTellDrift = 1e8;
constexpr int kBitsOfDrift = 24;

}  // namespace

DeviceClock::DeviceClock(std::span<const Sample> samples) : origin_(samples.front()) {
  const auto lateness = [&](double share) {
    drift_ = share * kMostDrift;
    raise_to(samples);
    double sum = 0;
    for (const Sample& sample : samples) sum += (on_host(sample.queued) - sample.before).count();
    return sum / samples.size() + kNanosecondsToTellDrift * std::abs(drift_);
  };
  lateness(boost::math::tools::brent_find_minima(lateness, -1.0, 1.0, kBitsOfDrift).first);
}

void DeviceClock::raise_to(std::span<const Sample> samples) {
  Duration shortfall = Duration::min();
  for (const Sample& sample : samples) {
    shortfall = std::max(shortfall, sample.before - on_host(sample.queued));
  }
  origin_.before += shortfall;
}

Clock::time_point DeviceClock::on_host(Duration time) const {
  const Duration since = time - origin_.queued;
  return origin_.before + since + Duration(std::llround(drift_ * since.count()));
}

}  // namespace clweave::inspect
