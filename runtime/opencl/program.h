#pragma once

#include <string_view>
#include <vector>

#include "runtime/opencl/device.h"
#include "runtime/opencl/kernel.h"

namespace clweave::opencl {

/// Builds OpenCL C and returns its kernels, which keep the driver's program alive.
std::vector<Kernel> compile(const Device& device, std::string_view text, std::string_view options);

}  // namespace clweave::opencl
