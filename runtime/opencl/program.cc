#include "runtime/opencl/program.h"

#include <clweave/error.h>

#include <algorithm>
#include <random>
#include <utility>

#include "runtime/opencl/build.h"
#include "runtime/opencl/type_probe.h"

namespace clweave::opencl {
namespace {

cl::Kernel create_kernel(const cl::Program& program, const std::string& name) {
  return create<cl::Kernel>("clCreateKernel", clCreateKernel, program(), name.c_str());
}

std::vector<Signature> read_signatures(const Device& device, const cl::Program& program) {
  cl_uint count = 0;
  check(clCreateKernelsInProgram(program(), 0, nullptr, &count), "clCreateKernelsInProgram");
  if (count == 0) return {};
  std::vector<cl_kernel> handles(count);
  check(clCreateKernelsInProgram(program(), count, handles.data(), nullptr),
        "clCreateKernelsInProgram");
  std::vector<Signature> signatures;
  for (const cl::Kernel& kernel : std::vector<cl::Kernel>(handles.begin(), handles.end())) {
    signatures.push_back(read_signature(device, kernel()));
  }
  return signatures;
}

Program assemble(cl::Program handle, std::vector<Signature> signatures) {
  Program program{std::move(handle), {}};
  for (Signature& signature : signatures) {
    cl::Kernel kernel = create_kernel(program.handle, signature.name);
    program.kernels.emplace_back(std::move(kernel), std::move(signature));
  }
  return program;
}

std::optional<Program> load(const Device& device, const BuildCache& cache,
                            const std::string& identity) {
  auto entry = cache.load(identity);
  if (!entry) return std::nullopt;
  try {
    return assemble(build_binary(device, entry->binary, ""), std::move(entry->signatures));
  } catch (const Error&) {
    return std::nullopt;
  }
}

Program build_and_store(const Device& device, const BuildCache& cache, const Source& source,
                        std::optional<Snapshot>& snapshot) {
  // Drivers have caches too, and NVIDIA's looks only at the text, not at what it includes.
  const std::string salt =
      snapshot ? snapshot->fingerprint : std::to_string(std::random_device()());
  const Source salted{source.text + "\n#define CLWEAVE_BUILD_" + salt + "\n", source.options};
  cl::Program handle = build(device, salted);
  std::vector<Signature> signatures = read_signatures(device, handle);
  resolve_own_types(device, salted, signatures);

  // A file that changed during the build may have been read in either state.
  if (!is_unchanged(source, snapshot)) snapshot.reset();
  if (snapshot && !signatures.empty() && cache.is_usable()) {
    cache.store(device.identity + snapshot->fingerprint,
                {binary_of(device.id, handle), signatures});
  }
  return assemble(std::move(handle), std::move(signatures));
}

// The owner's build may lack argument info, and cannot be asked what its typedefs mean.
std::vector<Kernel> rebuild_for_signatures(const Device& device, const BuildCache& cache,
                                           const cl::Program& program) {
  try {
    const std::optional<Source> source = source_of(device, program);
    if (!source) return {};
    return compile(device, cache, *source).kernels;
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

Program compile(const Device& device, const BuildCache& cache, const Source& source) {
  std::optional<Snapshot> snapshot = snapshot_of(source);
  auto cached =
      snapshot ? load(device, cache, device.identity + snapshot->fingerprint) : std::nullopt;
  Program program = cached ? *std::move(cached) : build_and_store(device, cache, source, snapshot);
  program.source = source;
  program.snapshot = std::move(snapshot);
  return program;
}

Program take_over(const Device& device, const BuildCache& cache, cl::Program handle) {
  std::vector<Signature> signatures = read_signatures(device, handle);
  const std::vector<Kernel> twins = rebuild_for_signatures(device, cache, handle);
  for (Signature& signature : signatures) {
    const auto twin = std::ranges::find_if(twins, [&](const Kernel& kernel) {
      return kernel.signature().name == signature.name &&
             kernel.signature().parameters.size() == signature.parameters.size();
    });
    if (twin != twins.end()) {
      signature = twin->signature();
    } else {
      find_sizes_by_trial(create_kernel(handle, signature.name)(), signature);
    }
  }
  return assemble(std::move(handle), std::move(signatures));
}

std::optional<Source> source_of(const Device& device, const cl::Program& program) {
  const std::string text = info_text(clGetProgramInfo, program(), CL_PROGRAM_SOURCE);
  if (text.empty()) return std::nullopt;
  return source_from_text(
      text, info_text(clGetProgramBuildInfo, program(), device.id, CL_PROGRAM_BUILD_OPTIONS));
}

Kernel another_kernel(const Program& program, const Signature& signature) {
  return {create_kernel(program.handle, signature.name), signature};
}

cl_context context_of(cl_program program) {
  cl_context context = nullptr;
  // Intel's driver forgets a released program, even while its kernels live.
  check(clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof(cl_context), &context, nullptr),
        "adopt needs a program that has not been released: a query");
  return context;
}

std::pair<cl_program, std::string> origin_of(cl_kernel kernel) {
  return {info<cl_program>(clGetKernelInfo, kernel, CL_KERNEL_PROGRAM),
          info_text(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME)};
}

}  // namespace clweave::opencl
