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

}  // namespace detail

/// An access to some elements of a buffer that the kernel receives whole.
template <class T, AccessMode Mode>
struct PartAccess {
  detail::PartView part;
};

/// A resource, and what a task does with it.
template <Resource R, AccessMode Mode>
struct Access {
  /// The kernel gets the pointer to element 0 as usual, but touches only these elements.
  [[nodiscard]] PartAccess<typename R::value_type, Mode> part(const Rect& rect) const {
    static_assert(std::same_as<R, Buffer<typename R::value_type>>, "only a buffer has parts");
    return {{resource.view(), rect}};
  }
  [[nodiscard]] auto part(std::size_t first, std::size_t count) const {
    return part(Rect{first, count});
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
template <class T>
[[nodiscard]] Access<Buffer<T>, AccessMode::unused> unused(const Buffer<T>& buffer) {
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
