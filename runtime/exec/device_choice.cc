#include "runtime/exec/device_choice.h"

#include <algorithm>

namespace clweave::exec {
namespace {

// A CPU driver compiles at a first launch, which a GPU's many short kernels should not wait for.
constexpr plan::Duration kFirstLaunchOnCpu = std::chrono::milliseconds(100);
// Where the driver picks the groups.
constexpr std::size_t kUsualGroup = 256;

template <class Visit>
void for_each_input(const Task& task, const Need& need, Visit visit) {
  for (const std::size_t index : need.uses) {
    const Use& use = task.uses[index];
    const bool is_needed =
        task.launch() != nullptr ? use.mode != AccessMode::overwrite : reads(use.mode);
    if (is_needed) spread_of(task, need).holders.for_each(use.bytes, visit);
  }
}

Copy* resident_copy(const Task& task, const Need& need, plan::DeviceId device) {
  Spread& spread = spread_of(task, need);
  Copy* whole = spread.find(device, spread.all());
  return whole != nullptr ? whole : spread.find(device, need.window);
}

bool is_source(const Task& task, const Need& need) {
  return std::ranges::any_of(need.uses,
                             [&](std::size_t index) { return reads(task.uses[index].mode); });
}

bool is_complete_on(const Task& task, const Need& need, plan::DeviceId device) {
  const Copy* copy = resident_copy(task, need, device);
  bool is_complete = copy != nullptr;
  for_each_input(task, need, [&](graph::ByteRange /*run*/, const Holders& holders) {
    is_complete = is_complete && (holders.are_zeros || holders.has(copy));
  });
  return is_complete;
}

plan::Offer offer_of(const Task& task, const Needs& needs, const Sites& sites, plan::DeviceId id) {
  const opencl::Device& device = sites[id].device;
  const Launch& launch = *task.launch();
  const std::size_t group =
      launch.grid.local.dimensions != 0 ? launch.grid.local.count() : kUsualGroup;
  const double groups = std::max<std::size_t>(launch.grid.global.count() / group, 1);
  plan::Offer offer{.device = id,
                    .load = &sites[id].load,
                    .speed = device.speed,
                    .measured = launch.kernel().on(id)->costs.measured(launch.magnitude),
                    .occupancy = std::min(groups / device.compute_units, 1.0)};
  if (device.is_cpu && !sites[0].device.is_cpu) offer.start_up = kFirstLaunchOnCpu;
  for (const Need& need : needs) {
    for_each_input(task, need, [&](graph::ByteRange run, const Holders& holders) {
      if (holders.are_zeros || holders.on(id) != nullptr) return;
      (holders.on(kHost) != nullptr ? offer.bytes_from_host : offer.bytes_from_devices) +=
          run.size();
    });
  }
  return offer;
}

}  // namespace

std::vector<plan::Offer> offers_for(const Task& launch, const Needs& needs, const Sites& sites) {
  std::vector<plan::Offer> offers{offer_of(launch, needs, sites, 0)};
  for (plan::DeviceId id = 1; id < sites.size(); ++id) {
    const KernelRecord* clone = launch.launch()->kernel().on(id);
    if (sites[id].takes_any_launch && clone != nullptr &&
        obstacle_of_size(needs, sites[id]).empty() &&
        obstacle_on(sites[id].device, launch, *clone).empty()) {
      offers.push_back(offer_of(launch, needs, sites, id));
    }
  }
  return offers;
}

plan::DeviceId device_for_command(const Task& task, const Needs& needs, std::size_t device_count) {
  for (const Need& need : needs) {
    // A stale copy is as good a target as any, but the next task is likely where the last one was.
    const Copy* best = nullptr;
    for (plan::DeviceId id = 0; id < device_count; ++id) {
      const Copy* copy = resident_copy(task, need, id);
      if (is_complete_on(task, need, id) && (best == nullptr || copy->last_task > best->last_task))
        best = copy;
    }
    if (best != nullptr) return best->device;
  }
  return 0;
}

std::vector<Lodging> lodgings_for(const Task& task, const Needs& needs, const Sites& sites,
                                  plan::DeviceId device, const Residency& residency,
                                  bool is_tight) {
  const std::size_t budget = sites[device].budget;
  const bool may_use_host = task.command() != nullptr && task.device == kAnyDevice &&
                            task.command()->reach == Command::Reach::either_side;
  const bool is_only_device = std::ranges::count(sites, true, &Site::takes_any_launch) == 1;
  const bool fit_whole = most_bytes(needs) <= budget;
  std::vector<Lodging> lodgings;
  std::size_t bytes = 0;
  for (const Need& need : needs) {
    Spread& spread = spread_of(task, need);
    const bool wants_whole = !is_tight || spread.layout.bytes <= budget / 4 ||
                             spread.find(device, spread.all()) != nullptr;
    const bool is_whole =
        !spread.layout.is_never_whole && (wants_whole || least_bytes(needs) > budget) && fit_whole;
    Lodging lodging{device, is_whole ? spread.all() : need.window};
    if (may_use_host && !is_complete_on(task, need, device)) {
      // A new target goes where its source is, or to the one device while that has room.
      const bool follows_source = bytes != 0 && !is_tight;
      const bool has_room = is_only_device && residency.room_on(device) >= lodging.range.size();
      if (is_source(task, need) || !(follows_source || has_room)) lodging.device = kHost;
    }
    if (may_use_host && bytes + lodging.range.size() > budget) lodging.device = kHost;
    if (lodging.device != kHost) bytes += lodging.range.size();
    lodgings.push_back(lodging);
  }
  return lodgings;
}

}  // namespace clweave::exec
