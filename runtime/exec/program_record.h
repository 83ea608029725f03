#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/opencl/kernel.h"
#include "runtime/opencl/program.h"
#include "runtime/plan/kernel_costs.h"

namespace clweave::check {
struct CheckedKernel;
}
namespace clweave::replay {
struct ProgramCode;
}

namespace clweave::exec {

struct ProgramRecord;

/// What stands behind a `Kernel`. Its arguments and costs are under the executor's lock.
struct KernelRecord {
  KernelRecord(std::uint64_t runtime_id, opencl::Kernel& kernel, ProgramRecord& program)
      : runtime_id(runtime_id), kernel(std::move(kernel)), program(program) {
    has_rare_buffers =
        std::ranges::count(this->kernel.signature().parameters, opencl::Parameter::Kind::constant,
                           &opencl::Parameter::kind) != 0;
  }

  /// The kernel for a device. Null if it has none there.
  [[nodiscard]] KernelRecord* on(plan::DeviceId device) {
    return device == 0 ? this : clones[device].get();
  }

  std::uint64_t runtime_id;
  /// The last argument types that passed the signature check, which a loop need not repeat.
  std::atomic<const void*> checked_types = nullptr;
  /// It takes `constant` buffers, or has been given one for a value, so buffers need more checks.
  std::atomic<bool> has_rare_buffers;
  /// It is generated, and ends in a parameter for each pointer's offset, as a twin does.
  bool takes_offsets = false;
  opencl::Kernel kernel;
  ProgramRecord& program;
  /// By `opencl::Twin`, once the program's have been built, if it has them.
  std::array<std::shared_ptr<KernelRecord>, 2> twins;
  /// By device. They change under the executor's lock and the program's `cloning`.
  std::vector<std::shared_ptr<KernelRecord>> clones;
  plan::KernelCosts costs = {};
  /// In check mode, from its first launch on.
  std::shared_ptr<check::CheckedKernel> checked;
  std::once_flag checked_built;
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
  std::array<std::once_flag, 2> twins_built;
  /// What the first recording to ask has learnt from the source.
  std::shared_ptr<const replay::ProgramCode> code;
  std::once_flag code_read;
  bool is_generated = false;
  std::mutex cloning;
  /// For each device that it has been built for, why that failed, or nothing.
  std::map<std::size_t, std::string> clone_errors;
};

/// Null if there is none.
inline std::shared_ptr<KernelRecord> find_kernel(const std::shared_ptr<ProgramRecord>& program,
                                                 std::string_view name) {
  for (KernelRecord& kernel : program->kernels) {
    if (opencl::as_written(kernel.kernel.signature().name) == opencl::as_written(name))
      return {program, &kernel};
  }
  return nullptr;
}

}  // namespace clweave::exec
