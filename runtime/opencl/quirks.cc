#include "runtime/opencl/quirks.h"

namespace clweave::opencl {

// docs/drivers.md has the measurement behind each entry.
Quirks quirks_of(std::string_view platform_name, std::string_view /*device_name*/, bool is_cpu) {
  if (platform_name == "NVIDIA CUDA")
    return {.starts_unflushed = true, .calls_collide = true, .queue_depth = 896};
  if (platform_name == "Portable Computing Language" && is_cpu) {
    return {.starts_unflushed = true, .waits_asleep = true};
  }
  // A poll would take a core from the kernels.
  return {.waits_asleep = is_cpu};
}

}  // namespace clweave::opencl
