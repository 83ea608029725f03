#include "runtime/opencl/quirks.h"

#include <algorithm>

namespace clweave::opencl {

// docs/drivers.md has the measurement behind each entry.
Quirks quirks_of(const Driver& driver) {
  Quirks quirks;
  quirks.waits_asleep = driver.is_cpu;  // A poll would take a core from the kernels.
  if (driver.platform_name == "NVIDIA CUDA") {
    quirks.starts_unflushed = quirks.calls_collide = quirks.calls_kernels_with_locals = true;
    quirks.shaped_copies_need_parents = false;
    quirks.queue_depth = 896;
  } else if (driver.device_version.find("pocl-remote") != std::string::npos) {
    quirks.ignores_host_pitch = true;
    quirks.ignores_origins = driver.version.starts_with("5.") || driver.version.starts_with("6.");
  } else if (driver.platform_name == "Portable Computing Language" && driver.is_cpu) {
    quirks.starts_unflushed = quirks.calls_kernels_with_locals = true;
    quirks.sub_buffers_may_overlap = true;
  }
  quirks.grids_collide = driver.device_version.find("PoCL") != std::string::npos &&
                         (driver.version.starts_with("4.") || driver.version.starts_with("5."));
  return quirks;
}

Quirks quirks_of_both(const Quirks& a, const Quirks& b) {
  return {
      .starts_unflushed = a.starts_unflushed && b.starts_unflushed,
      .waits_asleep = a.waits_asleep && b.waits_asleep,
      .calls_collide = a.calls_collide || b.calls_collide,
      .prefers_out_of_order = a.prefers_out_of_order && b.prefers_out_of_order,
      .calls_kernels_with_locals = a.calls_kernels_with_locals && b.calls_kernels_with_locals,
      .shaped_copies_need_parents = a.shaped_copies_need_parents || b.shaped_copies_need_parents,
      .sub_buffers_may_overlap = a.sub_buffers_may_overlap && b.sub_buffers_may_overlap,
      .ignores_origins = a.ignores_origins || b.ignores_origins,
      .grids_collide = a.grids_collide || b.grids_collide,
      .ignores_host_pitch = a.ignores_host_pitch || b.ignores_host_pitch,
      .queue_depth = std::min(a.queue_depth, b.queue_depth)};
}

}  // namespace clweave::opencl
