#pragma once

#include <clweave/kernel.h>

#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

namespace clweave {

namespace exec {
struct ProgramRecord;
}

/// A shared handle to built OpenCL C, from `Runtime::compile`.
class Program {
 public:
  Program() = default;
  explicit Program(std::shared_ptr<exec::ProgramRecord> record) : record_(std::move(record)) {}

  /// Throws `Error` if there is no such kernel. The kernel keeps its program alive.
  Kernel kernel(std::string_view name) const;

  /// For `Runtime::load_binary` on the same device and driver.
  [[nodiscard]] std::vector<std::byte> binary() const;

 private:
  std::shared_ptr<exec::ProgramRecord> record_;
};

}  // namespace clweave
