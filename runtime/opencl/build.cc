#include "runtime/opencl/build.h"

#include <clweave/error.h>

namespace clweave::opencl {

cl::Program build(const Device& device, const Source& source) {
  const char* text = source.text.c_str();
  const std::size_t length = source.text.size();
  auto program = create<cl::Program>("clCreateProgramWithSource", clCreateProgramWithSource,
                                     device.context(), 1, &text, &length);
  const std::string options = "-cl-kernel-arg-info " + source.options;
  try {
    check(clBuildProgram(program(), 1, &device.id, options.c_str(), nullptr, nullptr),
          "clBuildProgram");
  } catch (const Error& error) {
    const std::string with = source.options.empty() ? "" : " (options: " + source.options + ")";
    throw Error(error.what() + with + ":\n" +
                    info_text(clGetProgramBuildInfo, program(), device.id, CL_PROGRAM_BUILD_LOG),
                error.code());
  }
  return program;
}

}  // namespace clweave::opencl
