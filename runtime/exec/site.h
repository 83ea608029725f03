#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <string>
#include <utility>

#include "runtime/memory/pools.h"
#include "runtime/opencl/device.h"
#include "runtime/plan/grid_order.h"
#include "runtime/plan/placement.h"

namespace clweave::exec {

/// What the executor keeps for one device.
struct Site {
  // Large enough for a kernel to take the address of an element.
  static constexpr std::size_t kPlaceholderBytes = 256;

  /// A budget of 0 is what the device has.
  Site(const opencl::Device& device, std::size_t given_budget, bool takes_any_launch,
       memory::StoragePool::Progress progress)
      : device(device),
        // The driver needs some of its memory for itself.
        budget(given_budget != 0 ? given_budget : device.global_bytes - device.global_bytes / 16),
        takes_any_launch(takes_any_launch),
        pools(device, given_budget, std::move(progress)),
        placeholder(device, kPlaceholderBytes) {}

  const opencl::Device& device;
  const std::size_t budget;
  /// Or else only those pinned to it.
  const bool takes_any_launch;
  /// All host memory comes from the first device's.
  memory::Pools pools;
  opencl::Memory placeholder;
  plan::Load load;
  /// The latest launch that fills all the cores of a CPU.
  plan::Stamp last_wide;
  /// Only where grids collide. By the kernel's name, as the driver shares code among equal
  /// programs.
  std::map<std::string, plan::GridOrder> grid_orders;
};

using Sites = std::deque<Site>;

}  // namespace clweave::exec
