#pragma once

#include <span>
#include <string>

#include "runtime/opencl/signature.h"

namespace clweave::opencl {

inline constexpr const char* kOffsetKernelPrefix = "clweave_offset_";

enum class Twin { offsets, offsets_and_loads };

/// OpenCL C to append to a program: for each kernel, a twin that moves its pointers and calls it.
/// That lets a slice start where no sub-buffer can. After the kernel's own parameters it takes a
/// `ulong` of bytes for each `global` or `constant` pointer. With loads, it also takes for each
/// by-value parameter, in the same order, a buffer to read it from or null, and an offset.
std::string offset_kernels(std::span<const Signature* const> signatures, Twin twin);

}  // namespace clweave::opencl
