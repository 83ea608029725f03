#pragma once

#include <algorithm>
#include <cstddef>

namespace clweave::graph {

/// The bytes from `begin` up to but not including `end`.
struct ByteRange {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] constexpr std::size_t size() const { return end - begin; }
  [[nodiscard]] constexpr bool empty() const { return begin == end; }
  [[nodiscard]] constexpr bool overlaps(ByteRange other) const {
    return std::max(begin, other.begin) < std::min(end, other.end);
  }
  /// The smallest range that holds both. An empty range adds nothing.
  [[nodiscard]] constexpr ByteRange hull(ByteRange other) const {
    if (empty()) return other;
    return other.empty() ? *this
                         : ByteRange{std::min(begin, other.begin), std::max(end, other.end)};
  }
  friend constexpr bool operator==(ByteRange, ByteRange) = default;
};

}  // namespace clweave::graph
