#include "runtime/opencl/build.h"

#include <clweave/error.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace clweave::opencl {
namespace {

cl::Program finish_build(const Device& device, cl::Program program, const std::string& options) {
  const std::string all = "-cl-kernel-arg-info " + options;
  try {
    check(clBuildProgram(program(), 1, &device.id, all.c_str(), nullptr, nullptr),
          "clBuildProgram");
  } catch (const Error& error) {
    const std::string with = options.empty() ? "" : " (options: " + options + ")";
    throw Error(error.what() + with + ":\n" +
                    info_text(clGetProgramBuildInfo, program(), device.id, CL_PROGRAM_BUILD_LOG),
                error.code());
  }
  return program;
}

bool takes_spirv(const Device& device) {
  std::array<char, 1024> versions{};  // The query is an error before OpenCL 2.1.
  clGetDeviceInfo(device.id, CL_DEVICE_IL_VERSION, versions.size() - 1, versions.data(), nullptr);
  return std::strstr(versions.data(), "SPIR-V") != nullptr;
}

}  // namespace

cl::Program build(const Device& device, const Source& source) {
  const char* text = source.text.c_str();
  const std::size_t length = source.text.size();
  return finish_build(device,
                      create<cl::Program>("clCreateProgramWithSource", clCreateProgramWithSource,
                                          device.context(), 1, &text, &length),
                      source.options);
}

cl::Program build_binary(const Device& device, std::span<const std::byte> binary,
                         const std::string& options) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const std::size_t length = binary.size();
  return finish_build(
      device,
      create<cl::Program>("clCreateProgramWithBinary", clCreateProgramWithBinary, device.context(),
                          1, &device.id, &length, &bytes, nullptr),
      options);
}

cl::Program build_spirv(const Device& device, std::span<const std::byte> module,
                        const std::string& options) {
  if (!takes_spirv(device)) {
    throw Error(device.name + " does not take SPIR-V; compile OpenCL C or load a binary",
                CL_INVALID_OPERATION);
  }
  return finish_build(device,
                      create<cl::Program>("clCreateProgramWithIL", clCreateProgramWithIL,
                                          device.context(), module.data(), module.size()),
                      options);
}

std::vector<std::byte> binary_of(cl_device_id device, const cl::Program& program) {
  const auto devices = info_list<cl_device_id>(clGetProgramInfo, program(), CL_PROGRAM_DEVICES);
  const auto sizes = info_list<std::size_t>(clGetProgramInfo, program(), CL_PROGRAM_BINARY_SIZES);
  // PoCL writes every device's binary, though a null pointer should skip one.
  std::vector<std::vector<std::byte>> binaries(sizes.begin(), sizes.end());
  std::vector<std::byte*> targets(binaries.size());
  std::ranges::transform(binaries, targets.begin(), [](auto& binary) { return binary.data(); });
  check(clGetProgramInfo(program(), CL_PROGRAM_BINARIES, targets.size() * sizeof(void*),
                         targets.data(), nullptr),
        "clGetProgramInfo");
  // It also lists a sub-device's parent in its place.
  while (device != nullptr && std::ranges::count(devices, device) == 0) {
    device = info<cl_device_id>(clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE);
  }
  return std::move(binaries.at(std::ranges::find(devices, device) - devices.begin()));
}

}  // namespace clweave::opencl
