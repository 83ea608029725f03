#pragma once

#include <cstdint>

namespace clweave {

/// What a task does with a buffer.
enum class AccessMode : std::uint8_t { read, write, read_write, overwrite, unused };

constexpr bool reads(AccessMode mode) {
  return mode == AccessMode::read || mode == AccessMode::read_write;
}

constexpr bool writes(AccessMode mode) {
  return mode != AccessMode::read && mode != AccessMode::unused;
}

}  // namespace clweave
