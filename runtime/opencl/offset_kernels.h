#pragma once

#include <span>
#include <string>

#include "runtime/opencl/signature.h"

namespace clweave::opencl {

inline constexpr const char* kOffsetKernelPrefix = "clweave_offset_";

/// OpenCL C to append to a program: for each kernel, one that moves its pointers and calls it. That
/// lets a slice start where no sub-buffer can. After the kernel's own parameters it takes a `ulong`
/// of bytes for each `global` or `constant` pointer.
std::string offset_kernels(std::span<const Signature* const> signatures);

}  // namespace clweave::opencl
