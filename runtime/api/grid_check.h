#pragma once

#include <clweave/range.h>

#include <cstddef>

#include "runtime/opencl/device.h"
#include "runtime/opencl/signature.h"

namespace clweave::api {

/// Checks a range against the kernel and the device, and settles its group size and padding.
/// Returns the number of work-items.
std::size_t check_grid(const opencl::Device& device, const opencl::Signature& signature,
                       bool rounds_up, detail::Grid& grid);

}  // namespace clweave::api
