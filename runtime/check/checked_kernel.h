#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "runtime/opencl/build_cache.h"
#include "runtime/opencl/program.h"

namespace clweave::check {

/// Whether a parameter has a row in the table of device_code.h.
inline bool has_row(const opencl::Parameter& parameter) {
  return parameter.takes_buffer() || parameter.kind == opencl::Parameter::Kind::image;
}

/// A copy of a user's kernel that checks its own accesses.
struct CheckedKernel {
  CheckedKernel(const opencl::Device& device, const opencl::BuildCache& cache,
                const opencl::Program& program, const opencl::Signature& signature);

  /// Empty if there is none. It takes the table, the notes and the marks after its own parameters.
  std::optional<opencl::Kernel> kernel;
  /// Why there is none.
  std::string obstacle;
  /// It may run in groups of any size, over a larger range. CPU drivers compile anew for each size.
  bool may_be_padded = false;
  /// As far as its source shows, a second run would not go unnoticed.
  bool has_side_effects = false;
  /// For setting its arguments and enqueueing it.
  std::mutex mutex;
  std::once_flag warned;
};

}  // namespace clweave::check
