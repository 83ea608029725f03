#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <utility>

#include "runtime/opencl/kernel.h"
#include "runtime/plan/kernel_costs.h"

namespace clweave::exec {

/// What stands behind a `Kernel`. Its arguments and costs are under the executor's lock.
struct KernelRecord {
  KernelRecord(std::uint64_t runtime_id, opencl::Kernel kernel)
      : runtime_id(runtime_id), kernel(std::move(kernel)) {}

  std::uint64_t runtime_id;
  opencl::Kernel kernel;
  plan::KernelCosts costs = {};
  /// The last argument types that passed the signature check, which a loop need not repeat.
  std::atomic<const void*> checked_types = nullptr;
};

/// What stands behind a `Program`. Handles to its kernels share ownership of it.
struct ProgramRecord {
  std::deque<KernelRecord> kernels;
};

}  // namespace clweave::exec
