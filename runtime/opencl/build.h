// Each of these throws an `Error` with the compiler's log if the program does not build.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "runtime/opencl/device.h"
#include "runtime/opencl/driver.h"
#include "runtime/opencl/source.h"

namespace clweave::opencl {

cl::Program build(const Device& device, const Source& source);
cl::Program build_binary(const Device& device, std::span<const std::byte> binary,
                         const std::string& options);
cl::Program build_spirv(const Device& device, std::span<const std::byte> module,
                        const std::string& options);

/// What `build_binary` takes.
std::vector<std::byte> binary_of(cl_device_id device, const cl::Program& program);

}  // namespace clweave::opencl
