#pragma once

#include <clweave/access_mode.h>
#include <clweave/buffer.h>

#include <concepts>
#include <cstddef>
#include <utility>

namespace clweave {

/// A `Buffer`, an `Image` or a `Token`.
template <class T>
concept Resource = requires(const T& resource) {
  { resource.view() } -> std::same_as<const detail::BufferView&>;
};

namespace detail {

struct PartView {
  BufferView view;
  Rect rect;
};

struct ItemView {
  BufferView view;
  std::size_t count;
  /// A number or a token. 0 if rows lie end to end.
  std::size_t pitch = 0;
};

template <class R>
concept AnyBuffer = std::same_as<R, Buffer<typename R::value_type>> ||
    std::same_as<R, Slot<typename R::value_type>>;

}  // namespace detail

/// An access to some elements of a buffer that the kernel receives whole.
template <class T, AccessMode Mode>
struct PartAccess {
  detail::PartView part;
};

/// An access in which each work-item keeps to elements of its own.
template <class T, AccessMode Mode>
struct ItemAccess {
  /// Each row of the range starts this many elements after the one before. Items whose elements
  /// would lie beyond their row touch nothing.
  [[nodiscard]] ItemAccess pitch(const detail::Size auto& elements) const {
    using detail::size_or_token;
    return {{item.view, item.count, size_or_token(elements)}};
  }

  detail::ItemView item;
};

/// A resource, and what a task does with it.
template <Resource R, AccessMode Mode>
struct Access {
  /// The kernel gets the pointer to element 0 as usual, but touches only these elements.
  [[nodiscard]] PartAccess<typename R::value_type, Mode> part(const Rect& rect) const {
    static_assert(detail::AnyBuffer<R>, "only a buffer has parts");
    return {{resource.view(), rect}};
  }
  [[nodiscard]] auto part(std::size_t first, std::size_t count) const {
    return part(Rect{first, count});
  }

  /// Promises that work-item i touches only the `count` elements from `i * count`, or nothing. Here
  /// i is `x + X * (y + Y * z)` over the range as given, less its offset. A recording fuses chains
  /// of such launches.
  [[nodiscard]] auto per_item(std::size_t count = 1) const {
    static_assert(detail::AnyBuffer<R>, "only a buffer is accessed per item");
    return ItemAccess<typename R::value_type, Mode>{{resource.view(), count}};
  }

  R resource;
};

template <Resource R>
[[nodiscard]] Access<R, AccessMode::read> read(const R& resource) {
  return {resource};
}

/// Elements that the task does not touch keep their values.
template <Resource R>
[[nodiscard]] Access<R, AccessMode::write> write(const R& resource) {
  return {resource};
}

template <Resource R>
[[nodiscard]] Access<R, AccessMode::read_write> read_write(const R& resource) {
  return {resource};
}

/// The task writes every element and reads none of the old ones.
template <Resource R>
[[nodiscard]] Access<R, AccessMode::overwrite> overwrite(const R& resource) {
  return {resource};
}

/// The kernel never touches this argument, so it orders nothing. The pointer is not null.
template <detail::AnyBuffer R>
[[nodiscard]] Access<R, AccessMode::unused> unused(const R& buffer) {
  return {buffer};
}

struct NullPointer {};

/// A null pointer, for an argument that the kernel never touches.
[[nodiscard]] constexpr NullPointer unused() { return {}; }

template <Resource R, AccessMode Mode>
struct ExtraAccess {
  R resource;
};

/// An access of a kernel to something that is none of its arguments. It goes after them.
template <Resource R, AccessMode Mode>
[[nodiscard]] ExtraAccess<R, Mode> also(Access<R, Mode> access) {
  return {std::move(access.resource)};
}

template <class T>
struct Local {
  std::size_t count;
};

/// A `local` argument of `count` elements in each work-group.
template <class T>
[[nodiscard]] constexpr Local<T> local(std::size_t count) {
  return {count};
}

}  // namespace clweave
