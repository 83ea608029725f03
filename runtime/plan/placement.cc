#include "runtime/plan/placement.h"

#include <boost/range/adaptor/reversed.hpp>

#include <algorithm>

namespace clweave::plan {
namespace {

// A device is given this much work ahead, which outlasts several ticks of the retire thread.
constexpr Duration kShortestLead = std::chrono::milliseconds(8);
constexpr int kLaunchesOfLead = 8;
constexpr std::size_t kMostLaunchesAhead = 512;
constexpr Duration kCostOfTheUnknown = std::chrono::milliseconds(1);
// From one device to the host, through a wake-up there, and on to the other.
constexpr Duration kHandOver = std::chrono::microseconds(200);
constexpr double kClearGain = 2;
constexpr std::size_t kMovedInNanosecond = 8;

Duration scaled(Duration time, double factor) {
  return std::chrono::duration_cast<Duration>(time * factor);
}

Duration cost_of(const Offer& offer, std::span<const Offer> offers) {
  if (offer.measured) return *offer.measured;
  const auto known =
      std::ranges::find_if(offers, [](const Offer& other) { return other.measured.has_value(); });
  return known != offers.end() ? scaled(*known->measured, known->speed / offer.speed)
                               : scaled(kCostOfTheUnknown, offers[0].speed / offer.speed);
}

// A move between devices counts double, as the data may well have to come back.
Duration time_to_fetch(const Offer& offer) {
  const Duration copying((offer.bytes_from_host + 4 * offer.bytes_from_devices) /
                         kMovedInNanosecond);
  return offer.bytes_from_devices == 0 ? copying : copying + 2 * kHandOver;
}

}  // namespace

void Load::note_issue(std::uint64_t task, Stamp stamp) {
  const auto entry = std::find_if(entries_.rbegin(), entries_.rend(),
                                  [&](const Entry& known) { return known.task == task; });
  if (entry != entries_.rend()) entry->stamp = stamp;
}

Duration Load::until(const Frontier& tasks) const {
  Duration before = total_;
  for (const Entry& entry : boost::adaptors::reverse(entries_)) {
    const Stamp stamp = entry.stamp.value_or(Stamp());
    if (stamp.sequence != 0 && tasks.on(stamp.lane) >= stamp.sequence) break;
    before -= entry.weight;
  }
  return before;
}

std::optional<Placement> choose_device(std::span<const Offer> offers, const Frontier& dependencies,
                                       std::size_t waiting) {
  Duration least_cost = Duration::max();
  Duration ready{};
  for (const Offer& offer : offers) {
    least_cost = std::min(least_cost, cost_of(offer, offers));
    ready = std::max(ready, offer.load->until(dependencies));
  }
  const Duration lead = std::max(kShortestLead, kLaunchesOfLead * least_cost);
  const std::size_t least_moved =
      std::ranges::min(offers, {}, &Offer::bytes_from_devices).bytes_from_devices;
  const auto is_full = [&](const Offer& offer) {
    return offer.load->total() >= lead || offer.load->count() >= kMostLaunchesAhead;
  };
  const auto end_on = [&](const Offer& offer) {
    // Chains must settle: only a device that is running dry takes their data, and for a clear gain.
    const bool takes_data = offer.bytes_from_devices > least_moved;
    if (takes_data && offer.load->total() > lead / 4) return Duration::max();
    const Duration cost = scaled(cost_of(offer, offers), takes_data ? kClearGain : 1);
    Duration free = offer.load->total();
    if (is_full(offer) && ready == Duration()) free += scaled(cost, offer.occupancy * waiting);
    return std::max(free, ready + time_to_fetch(offer)) + cost +
           (offer.measured ? Duration() : offer.start_up);
  };

  const Offer& best = *std::ranges::min_element(offers, {}, end_on);
  if (best.measured && *best.measured < kWeighedFrom) return Placement{best.device, {}};
  if (is_full(best)) return std::nullopt;
  // Two launches of unknown length fill a device, in case they are very long there.
  const Duration weight = best.measured.value_or(std::max(cost_of(best, offers), lead / 2));
  return Placement{best.device, std::max(scaled(weight, best.occupancy), Duration(1)),
                   best.occupancy == 1};
}

}  // namespace clweave::plan
