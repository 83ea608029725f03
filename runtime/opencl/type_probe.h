#pragma once

#include <span>

#include "runtime/opencl/build.h"
#include "runtime/opencl/device.h"
#include "runtime/opencl/signature.h"

namespace clweave::opencl {

/// Fills in the types of parameters that are typedefs, enums or structs. Drivers report only their
/// names, so this builds the source once more with a kernel that asks the compiler, and runs it.
void resolve_own_types(const Device& device, const Source& source, std::span<Signature> signatures);

}  // namespace clweave::opencl
