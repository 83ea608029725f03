#pragma once

#include <oneapi/tbb/concurrent_queue.h>

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/check/declaration.h"
#include "runtime/opencl/build_cache.h"
#include "runtime/opencl/device.h"
#include "runtime/opencl/program.h"

namespace clweave::check {

/// Check mode. A launch becomes a host task, which runs the kernel, waits for it, and throws if it
/// has broken its declarations. Any thread may call it.
class Checker {
 public:
  Checker(const opencl::Device& device, const opencl::BuildCache& cache);
  ~Checker();

  /// The launch's uses have their windows. A kernel's first launch builds its checked copy. Nothing
  /// if it cannot be checked at all.
  std::optional<exec::Task> task_for(const exec::Task& launch, const detail::Extent& given,
                                     std::vector<Declaration> declarations);

 private:
  struct Station;

  void run(const Job& job, exec::Uses uses, bool is_watched);

  const opencl::Device& device_;
  const opencl::BuildCache& cache_;
  opencl::Program scan_;
  tbb::concurrent_queue<std::unique_ptr<Station>> idle_;
};

}  // namespace clweave::check
