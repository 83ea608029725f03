#pragma once

#include <clweave/options.h>

#include <string>

#include "runtime/opencl/device.h"

namespace clweave::api {

/// The options, with the environment filling in what the program left at its default.
struct Settings : Options {
  explicit Settings(const Options& options);

  /// Where to write the graph and the timeline at the end, or empty.
  std::string dot_path;
  std::string trace_path;
  /// Empty if there is no place for one.
  std::string cache_folder;
};

/// Settles `automatic`, and refuses a mapping that the device cannot do.
Mapping mapping_for(const opencl::Device& device, Mapping wanted);

}  // namespace clweave::api
