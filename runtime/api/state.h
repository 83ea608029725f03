#pragma once

#include <clweave/options.h>

#include <memory>
#include <mutex>
#include <vector>

#include "runtime/api/end_file.h"
#include "runtime/api/settings.h"
#include "runtime/check/checker.h"
#include "runtime/exec/executor.h"
#include "runtime/opencl/build_cache.h"
#include "runtime/opencl/device.h"
#include "runtime/opencl/image.h"

namespace clweave::replay {
class Fuser;
}

namespace clweave::api {

/// What stands behind a `Runtime`.
struct State {
  State(Settings given, std::vector<opencl::Device> opened);

  Settings settings;
  std::vector<opencl::Device> devices;
  /// The first, with what all have in common. Calls are checked against it.
  opencl::Device device;
  Mapping mapping;
  opencl::BuildCache cache;
  EndFile dot_file;
  EndFile trace_file;
  /// Null unless in check mode.
  std::unique_ptr<check::Checker> checker;
  exec::Executor executor;
  /// Borrowed uploads are staged one by one, so that the first can travel while the next is copied.
  std::shared_ptr<exec::BufferRecord> staging_order =
      executor.create_buffer({"staging order", 1, exec::Place::none});
  /// Made for the first recording.
  std::shared_ptr<replay::Fuser> fuser;
  std::once_flag fuser_made;
};

}  // namespace clweave::api
