#include "runtime/opencl/quirks.h"

namespace clweave::opencl {

// docs/drivers.md has the measurement behind each entry.
Quirks quirks_of(std::string_view platform_name, bool is_cpu) {
  Quirks quirks;
  quirks.waits_asleep = is_cpu;  // A poll would take a core from the kernels.
  if (platform_name == "NVIDIA CUDA") {
    quirks.starts_unflushed = quirks.calls_collide = quirks.calls_kernels_with_locals = true;
    quirks.shaped_copies_need_parents = false;
    quirks.queue_depth = 896;
  } else if (platform_name == "Portable Computing Language" && is_cpu) {
    quirks.starts_unflushed = quirks.calls_kernels_with_locals = true;
    quirks.sub_buffers_may_overlap = true;
  }
  return quirks;
}

}  // namespace clweave::opencl
