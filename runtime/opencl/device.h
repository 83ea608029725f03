#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/opencl/driver.h"
#include "runtime/opencl/quirks.h"

namespace clweave::opencl {

/// One device, its limits, and a context on it.
struct Device {
  Device(cl_device_id device, cl::Context context);

  cl_device_id id;
  cl::Context context;
  std::string name;
  /// The device and the exact driver: all that a binary depends on.
  std::string identity;
  Quirks quirks;
  bool is_cpu;
  bool shares_host_memory;
  /// Of a sub-buffer's start, in bytes.
  std::size_t alignment;
  bool has_out_of_order_queue;
  std::size_t compute_units;
  std::size_t max_group_size;
  std::vector<std::size_t> max_group_extent;
  std::size_t max_global_id;
  std::size_t local_bytes;
  std::size_t constant_bytes;
  std::size_t global_bytes;
  std::size_t max_buffer_bytes;
  std::size_t max_argument_bytes;
};

/// The best device that matches `Options::devices`.
Device open_device(std::string_view wanted);
/// The same among the devices of a program's own context, unless `device` says which.
Device adopt_device(cl_context context, cl_device_id device, std::string_view wanted);

}  // namespace clweave::opencl
