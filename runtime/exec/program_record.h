#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>

#include "runtime/opencl/kernel.h"
#include "runtime/opencl/program.h"
#include "runtime/plan/kernel_costs.h"

namespace clweave::exec {

struct ProgramRecord;

/// What stands behind a `Kernel`. Its arguments and costs are under the executor's lock.
struct KernelRecord {
  KernelRecord(std::uint64_t runtime_id, opencl::Kernel& kernel, ProgramRecord& program)
      : runtime_id(runtime_id), kernel(std::move(kernel)), program(program) {
    has_constant_parameter =
        std::ranges::count(this->kernel.signature().parameters, opencl::Parameter::Kind::constant,
                           &opencl::Parameter::kind) != 0;
  }

  std::uint64_t runtime_id;
  /// The last argument types that passed the signature check, which a loop need not repeat.
  std::atomic<const void*> checked_types = nullptr;
  bool has_constant_parameter;
  opencl::Kernel kernel;
  ProgramRecord& program;
  /// Its twin that takes offsets, once the program's have been built, if it has one.
  std::shared_ptr<KernelRecord> with_offsets;
  plan::KernelCosts costs = {};
};

/// What stands behind a `Program`. Handles to its kernels share ownership of it.
struct ProgramRecord {
  ProgramRecord(std::uint64_t runtime_id, cl_device_id device, opencl::Program program)
      : device(device), built(std::move(program)) {
    for (opencl::Kernel& kernel : built.kernels) kernels.emplace_back(runtime_id, kernel, *this);
    built.kernels.clear();
  }

  cl_device_id device;
  opencl::Program built;
  std::deque<KernelRecord> kernels;
  std::once_flag offset_kernels_built;
};

/// Null if there is none.
inline std::shared_ptr<KernelRecord> find_kernel(const std::shared_ptr<ProgramRecord>& program,
                                                 std::string_view name) {
  for (KernelRecord& kernel : program->kernels) {
    if (kernel.kernel.signature().name == name) return {program, &kernel};
  }
  return nullptr;
}

}  // namespace clweave::exec
