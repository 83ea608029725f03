#pragma once

#include <cstddef>
#include <memory>
#include <span>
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
  /// A sub-device must outlive its context.
  std::shared_ptr<void> reference;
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
  bool has_images;
  std::size_t compute_units;
  std::size_t max_group_size;
  std::vector<std::size_t> max_group_extent;
  std::size_t max_global_id;
  std::size_t local_bytes;
  std::size_t constant_bytes;
  std::size_t global_bytes;
  std::size_t max_buffer_bytes;
  std::size_t max_argument_bytes;
  /// A guess from its specification, until kernels have been timed. Only ratios count.
  double speed;
};

/// Each in a context of its own.
std::vector<Device> open_devices(std::span<const cl_device_id> devices);
/// Those that `Options::devices` asks for, the best first.
std::vector<Device> open_devices(std::string_view wanted);
/// The best match among the devices of a program's own context, unless `device` says which.
Device adopt_device(cl_context context, cl_device_id device, std::string_view wanted);

/// The first device, with the alignment and the quirks that are right on all.
Device common_ground(std::span<const Device> devices);

}  // namespace clweave::opencl
