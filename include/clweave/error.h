#pragma once

#include <stdexcept>
#include <string>

namespace clweave {

/// Misuse of the API, or a failure in the driver.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, int code = 0)
      : std::runtime_error(message), code_(code) {}

  /// The OpenCL error code, or 0 where the driver had no part in the error.
  [[nodiscard]] int code() const noexcept { return code_; }

 private:
  int code_;
};

}  // namespace clweave
