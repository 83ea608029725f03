#pragma once

#include <clweave/buffer.h>

#include <utility>

namespace clweave {

/// Stands for something outside the runtime, such as a file, and orders the tasks that declare it.
/// From `Runtime::token`.
class Token {
 public:
  using value_type = void;

  Token() = default;
  explicit Token(detail::BufferView view) : view_(std::move(view)) {}

  [[nodiscard]] const detail::BufferView& view() const { return view_; }

 private:
  detail::BufferView view_;
};

}  // namespace clweave
