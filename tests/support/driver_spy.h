// Stands between the library and the real driver, by defining OpenCL's functions in the test
// binary.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <atomic>
#include <cstddef>

namespace clweave::test {

/// One at a time. Without one, every call goes straight through.
class DriverSpy {
 public:
  DriverSpy();
  ~DriverSpy();
  DriverSpy(const DriverSpy&) = delete;
  DriverSpy& operator=(const DriverSpy&) = delete;

  /// Until this is called, kernels whose names begin with "gated" cannot start.
  void open_gate();
  /// Kernels enqueued on queues that have not been flushed since.
  [[nodiscard]] static std::size_t unflushed_kernels();

  // How the driver behaves.
  std::atomic<bool> has_unknown_name = false;
  std::atomic<bool> has_other_version = false;
  std::atomic<bool> has_own_memory = false;
  std::atomic<bool> lacks_argument_info = false;
  std::atomic<bool> lacks_out_of_order = false;
  std::atomic<bool> lacks_profiling_info = false;
  std::atomic<cl_int> next_launch_error = CL_SUCCESS;
  std::atomic<cl_int> next_status_error = CL_SUCCESS;
  std::atomic<cl_int> next_flush_error = CL_SUCCESS;

  // What it has seen.
  std::atomic<int> kernel_events = 0;
  std::atomic<int> marker_events = 0;
  std::atomic<int> waits = 0;
  std::atomic<int> waits_for_unflushed_queues = 0;
  std::atomic<int> live_events = 0;
  std::atomic<int> live_buffers = 0;
  std::atomic<int> live_queues = 0;
  std::atomic<int> live_kernels = 0;
  std::atomic<int> builds_from_source = 0;
};

}  // namespace clweave::test
