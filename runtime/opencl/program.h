#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/opencl/build_cache.h"
#include "runtime/opencl/device.h"
#include "runtime/opencl/kernel.h"
#include "runtime/opencl/source.h"

namespace clweave::opencl {

struct Program {
  cl::Program handle;
  std::vector<Kernel> kernels;
  /// What it was built from, and its files at the time.
  std::optional<Source> source = std::nullopt;
  std::optional<Snapshot> snapshot = std::nullopt;
};

/// Builds OpenCL C, or loads it from the cache.
Program compile(const Device& device, const BuildCache& cache, const Source& source);

/// For a program that is built already. It gets kernel objects of its own, so that the arguments of
/// the owner's are left alone.
Program take_over(const Device& device, const BuildCache& cache, cl::Program handle);

/// As the driver has kept it, if it has.
std::optional<Source> source_of(const Device& device, const cl::Program& program);
/// A kernel object with arguments of its own.
Kernel another_kernel(const Program& program, const Signature& signature);

cl_context context_of(cl_program program);
/// The kernel's program and name.
std::pair<cl_program, std::string> origin_of(cl_kernel kernel);

}  // namespace clweave::opencl
