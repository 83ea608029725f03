// Gathers what the planner needs to choose a launch's device, and chooses where a copy or fill
// runs. The task's device buffers are spread.
#pragma once

#include <cstddef>
#include <vector>

#include "runtime/exec/needs.h"
#include "runtime/exec/residency.h"

namespace clweave::exec {

/// Where one need is met: on the host, or in a copy of the window or of the whole buffer.
struct Lodging {
  plan::DeviceId device;
  graph::ByteRange range;
};

inline Spread& spread_of(const Task& task, const Need& need) {
  return *task.uses[need.uses[0]].contents->spread;
}

/// One for each device that may and can run the launch, the first device first.
std::vector<plan::Offer> offers_for(const Task& launch, const Needs& needs, const Sites& sites);

/// Where a copy's source is, or else its target.
plan::DeviceId device_for_command(const Task& task, const Needs& needs, std::size_t device_count);

/// By need. `is_tight` says that the buffers may not all fit. A copy or fill goes to the host's
/// copies where it would only have to be moved on from the device.
std::vector<Lodging> lodgings_for(const Task& task, const Needs& needs, const Sites& sites,
                                  plan::DeviceId device, const Residency& residency, bool is_tight);

}  // namespace clweave::exec
