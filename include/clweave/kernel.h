#pragma once

#include <cstddef>
#include <memory>
#include <optional>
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

  /// The same kernel, pinned: its launches run on this one of `Runtime::device_names`.
  [[nodiscard]] Kernel on(std::size_t device) const {
    Kernel pinned = *this;
    pinned.device_ = device;
    return pinned;
  }

  [[nodiscard]] const std::optional<std::size_t>& device() const { return device_; }
  [[nodiscard]] const std::shared_ptr<exec::KernelRecord>& record() const { return record_; }

 private:
  std::shared_ptr<exec::KernelRecord> record_;
  std::optional<std::size_t> device_;
};

}  // namespace clweave
