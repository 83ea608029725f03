#pragma once

#include <clweave/error.h>

#include <memory>
#include <optional>
#include <string>

#include "runtime/fuse/outline.h"
#include "runtime/opencl/build_cache.h"
#include "runtime/opencl/device.h"
#include "runtime/opencl/source.h"

namespace clweave::opencl {

/// A program as the driver's compiler has read it, from which copies of its kernels can be made.
struct ProgramText {
  /// Why there is none, or empty.
  std::string obstacle;
  std::shared_ptr<const fuse::Outline> outline = nullptr;
  /// The build options that the copies need.
  std::string flags = {};
};

ProgramText read_text(const Device& device, const BuildCache& cache,
                      const std::optional<Source>& source, const std::optional<Snapshot>& snapshot);

/// The first error in a compiler's log.
std::string build_failure(const Error& error);

}  // namespace clweave::opencl
