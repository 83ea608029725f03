#include "runtime/opencl/program.h"

#include <utility>

#include "runtime/opencl/build.h"
#include "runtime/opencl/type_probe.h"

namespace clweave::opencl {
namespace {

std::vector<cl::Kernel> create_kernels(const cl::Program& program) {
  cl_uint count = 0;
  check(clCreateKernelsInProgram(program(), 0, nullptr, &count), "clCreateKernelsInProgram");
  if (count == 0) return {};
  std::vector<cl_kernel> handles(count);
  check(clCreateKernelsInProgram(program(), count, handles.data(), nullptr),
        "clCreateKernelsInProgram");
  return {handles.begin(), handles.end()};
}

}  // namespace

std::vector<Kernel> compile(const Device& device, std::string_view text, std::string_view options) {
  // Drivers put a prelude before the source, after which a byte-order mark is a syntax error.
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  const Source source{std::string(text) + '\n', std::string(options)};

  std::vector<cl::Kernel> handles = create_kernels(build(device, source));
  std::vector<Signature> signatures;
  signatures.reserve(handles.size());
  for (const cl::Kernel& handle : handles) signatures.push_back(read_signature(device, handle()));
  resolve_own_types(device, source, signatures);

  std::vector<Kernel> kernels;
  kernels.reserve(handles.size());
  for (std::size_t i = 0; i < handles.size(); ++i) {
    kernels.emplace_back(std::move(handles[i]), std::move(signatures[i]));
  }
  return kernels;
}

}  // namespace clweave::opencl
