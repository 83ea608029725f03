#include "benchmarks/raw_device.h"

#include <clweave/clweave.h>

#include <stdexcept>
#include <vector>

namespace bench {
namespace {

cl::Device find_device() {
  static const std::string name = clweave::Runtime().device_name();
  std::vector<cl::Platform> platforms;
  check(cl::Platform::get(&platforms));
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    for (const cl::Device& device : devices) {
      if (device.getInfo<CL_DEVICE_NAME>() == name) return device;
    }
  }
  throw std::runtime_error("no device is named " + name);
}

}  // namespace

void check(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error("OpenCL error " + std::to_string(status));
}

RawDevice::RawDevice() : device(find_device()), context(device) {}

cl::Program RawDevice::build(const std::string& source) const {
  cl::Program program(context, source);
  check(program.build());
  return program;
}

bool RawDevice::is_cpu() const { return device.getInfo<CL_DEVICE_TYPE>() == CL_DEVICE_TYPE_CPU; }

}  // namespace bench
