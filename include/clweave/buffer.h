#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

namespace clweave {

namespace exec {
struct BufferRecord;
}

namespace detail {

/// A buffer without its element type.
struct BufferView {
  std::shared_ptr<exec::BufferRecord> record;
  std::size_t bytes = 0;
};

}  // namespace detail

/// A shared handle to device memory, from `Runtime::buffer`. It may be dropped at any time.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> &&
                    !std::is_same_v<T, bool>,
                "a buffer holds numbers or plain structs, not pointers or bool");

 public:
  using value_type = T;

  Buffer() = default;
  explicit Buffer(detail::BufferView view) : view_(std::move(view)) {}

  /// The number of elements.
  [[nodiscard]] std::size_t size() const { return view_.bytes / sizeof(T); }

  [[nodiscard]] const detail::BufferView& view() const { return view_; }

 private:
  detail::BufferView view_;
};

}  // namespace clweave
