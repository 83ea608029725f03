#pragma once

#include <string>

#include "runtime/opencl/device.h"
#include "runtime/opencl/driver.h"

namespace clweave::opencl {

struct Source {
  std::string text;
  std::string options;
};

/// Throws an `Error` with the compiler's log if the source does not build.
cl::Program build(const Device& device, const Source& source);

}  // namespace clweave::opencl
