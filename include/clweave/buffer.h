#pragma once

#include <clweave/range.h>

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

namespace clweave {

namespace exec {
struct BufferRecord;
}

/// `rows` runs of `width` elements. They start at element `first`, `pitch` elements apart.
struct Rect {
  std::size_t first = 0;
  std::size_t width = 0;
  std::size_t rows = 1;
  std::size_t pitch = 0;
};

namespace detail {

/// A buffer, slice, image or token without its element type.
struct BufferView {
  std::shared_ptr<exec::BufferRecord> record;
  std::size_t offset = 0;
  std::size_t bytes = 0;
  /// It is the whole of a device buffer that is not empty, as most kernel arguments are.
  bool is_plain = false;
};

BufferView slice_of(const BufferView& view, std::size_t first, std::size_t count,
                    std::size_t element_size);

/// What buffers and images have in common.
template <class T>
class Elements {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> &&
                    !std::is_same_v<T, bool>,
                "a buffer holds numbers or plain structs, not pointers or bool");

 public:
  using value_type = T;

  Elements() = default;
  explicit Elements(BufferView view) : view_(std::move(view)) {}

  /// The number of elements.
  [[nodiscard]] std::size_t size() const { return view_.bytes / sizeof(T); }

  [[nodiscard]] const BufferView& view() const { return view_; }

 private:
  BufferView view_;
};

}  // namespace detail

template <class T>
class Slot;

/// A shared handle to device memory from `Runtime::buffer`, or to host memory from
/// `Runtime::pinned`. It may be dropped at any time.
template <class T>
class Buffer : public detail::Elements<T> {
 public:
  using detail::Elements<T>::Elements;

  /// Part of this buffer, from any element. A kernel sees element `first` at its pointer.
  [[nodiscard]] Buffer slice(std::size_t first, std::size_t count) const {
    return Buffer(detail::slice_of(this->view(), first, count, sizeof(T)));
  }

  /// The same in a recording, at a place that each replay works out.
  template <detail::Size First, detail::Size Count>
  requires(detail::AnyParam<First> || detail::AnyParam<Count>)
      [[nodiscard]] Slot<T> slice(const First& first, const Count& count) const;
};

}  // namespace clweave
