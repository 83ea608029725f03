#pragma once

#include <memory>
#include <utility>

namespace clweave {

namespace exec {
struct KernelRecord;
}

/// A shared handle to a kernel, from `Program::kernel`. Any number of threads may launch it.
class Kernel {
 public:
  Kernel() = default;
  explicit Kernel(std::shared_ptr<exec::KernelRecord> record) : record_(std::move(record)) {}

  [[nodiscard]] const std::shared_ptr<exec::KernelRecord>& record() const { return record_; }

 private:
  std::shared_ptr<exec::KernelRecord> record_;
};

}  // namespace clweave
