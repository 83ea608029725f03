#pragma once

#include <map>

#include "tests/support/fixtures.h"

namespace clweave::test {

inline Options checking() {
  Options options;
  options.check = true;
  return options;
}

/// A runtime in check mode, which also fails the test if any kernel is checked less than expected.
class Checked : public testing::Test {
 protected:
  Checked() { testing::internal::CaptureStderr(); }
  ~Checked() override { EXPECT_THAT(testing::internal::GetCapturedStderr(), warnings); }

  Kernel kernel(const std::string& source, const std::string& options = "") {
    return rt.compile("#define I get_global_id(0)\n" + source, options).kernel("k");
  }
  Buffer<int> ints(std::string_view name, std::size_t count = 64) {
    auto buffer = rt.buffer<int>(name, count);
    rt.upload(buffer, counting(count));
    return buffer;
  }
  /// Waits, and returns the oldest failure.
  std::string verdict() {
    return error_of([&] { rt.wait(); });
  }

  testing::Matcher<std::string> warnings = testing::Not(testing::HasSubstr("check mode"));
  Runtime rt{checking()};
};

inline constexpr const char* kClean = "no error";

}  // namespace clweave::test
