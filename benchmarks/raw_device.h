// Plain OpenCL for the hand-written baselines.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include <string>

namespace bench {

/// Throws unless the status is success.
void check(cl_int status);

/// The device that a default `Runtime` picks, with a context of its own.
struct RawDevice {
  RawDevice();

  [[nodiscard]] cl::Program build(const std::string& source) const;
  [[nodiscard]] bool is_cpu() const;

  cl::Device device;
  cl::Context context;
};

}  // namespace bench
