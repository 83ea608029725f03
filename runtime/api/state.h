#pragma once

#include <clweave/options.h>

#include <fstream>

#include "runtime/api/settings.h"
#include "runtime/exec/executor.h"
#include "runtime/opencl/build_cache.h"
#include "runtime/opencl/device.h"
#include "runtime/opencl/image.h"

namespace clweave::api {

/// What stands behind a `Runtime`.
struct State {
  /// With no context, it opens one.
  State(const Options& options, cl_context context, cl_device_id adopted_device);

  Settings settings;
  opencl::Device device;
  Mapping mapping;
  opencl::BuildCache cache;
  opencl::Samplers samplers;
  std::ofstream dot_file;
  exec::Executor executor;
};

}  // namespace clweave::api
