#pragma once

#include <clweave/access_mode.h>
#include <clweave/buffer.h>

#include <cstddef>
#include <utility>

namespace clweave {

/// A buffer, and what a task does with it.
template <class T, AccessMode Mode>
struct Access {
  Buffer<T> buffer;
};

template <class T>
[[nodiscard]] Access<T, AccessMode::read> read(Buffer<T> buffer) {
  return {std::move(buffer)};
}

/// Elements that the task does not touch keep their values.
template <class T>
[[nodiscard]] Access<T, AccessMode::write> write(Buffer<T> buffer) {
  return {std::move(buffer)};
}

template <class T>
[[nodiscard]] Access<T, AccessMode::read_write> read_write(Buffer<T> buffer) {
  return {std::move(buffer)};
}

/// The task writes every element and reads none of the old ones.
template <class T>
[[nodiscard]] Access<T, AccessMode::overwrite> overwrite(Buffer<T> buffer) {
  return {std::move(buffer)};
}

/// The kernel never touches this argument, so it orders nothing. The pointer is not null.
template <class T>
[[nodiscard]] Access<T, AccessMode::unused> unused(Buffer<T> buffer) {
  return {std::move(buffer)};
}

struct NullPointer {};

/// A null pointer, for an argument that the kernel never touches.
[[nodiscard]] constexpr NullPointer unused() { return {}; }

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
