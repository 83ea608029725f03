#pragma once

#include <clweave/buffer.h>
#include <clweave/param.h>

#include <cstddef>
#include <utility>

namespace clweave {

namespace detail {

/// A buffer of a recording whose place or size each replay decides.
struct SlotView {
  BufferView view;
  Symbol size;
};

/// `first` and `count` are numbers or tokens.
SlotView slice_in_recording(const Symbol& any, const BufferView& view, std::size_t first,
                            std::size_t count, std::size_t element_size);

}  // namespace detail

/// A buffer that each replay of a recording supplies. It is valid only within the recording.
template <class T>
class Slot : public detail::Elements<T> {
 public:
  explicit Slot(detail::SlotView slot)
      : detail::Elements<T>(std::move(slot.view)), size_(std::move(slot.size)) {}

  [[nodiscard]] const Param<std::size_t>& size() const { return size_; }

  /// A replay whose buffer is too short for it is refused.
  [[nodiscard]] Slot slice(const detail::Size auto& first, const detail::Size auto& count) const {
    using detail::size_or_token;
    return Slot(detail::slice_in_recording(size_.symbol(), this->view(), size_or_token(first),
                                           size_or_token(count), sizeof(T)));
  }

 private:
  Param<std::size_t> size_;
};

template <class T>
template <detail::Size First, detail::Size Count>
requires(detail::AnyParam<First> ||
         detail::AnyParam<Count>) Slot<T> Buffer<T>::slice(const First& first, const Count& count)
const {
  using detail::size_or_token;
  const detail::Symbol* any =
      detail::AnyParam<First> ? detail::term_of(first).symbol : detail::term_of(count).symbol;
  return Slot<T>(detail::slice_in_recording(*any, this->view(), size_or_token(first),
                                            size_or_token(count), sizeof(T)));
}

}  // namespace clweave
