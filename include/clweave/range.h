#pragma once

#include <array>
#include <concepts>
#include <cstddef>

namespace clweave {

namespace detail {

template <class T>
concept AnyParam = requires {
  typename T::param_type;
};

/// An integer, or in a recording a `Param` of one.
template <class T>
concept Size = std::integral<T> || std::integral<typename T::param_type>;

/// A `Param` travels as a token: a number far beyond any range, which names it.
constexpr std::size_t size_or_token(std::integral auto size) {
  return static_cast<std::size_t>(size);
}
inline constexpr std::size_t kTokenTag = std::size_t{0x8C1E} << 48;
constexpr bool is_token(std::size_t size) { return size >> 48 << 48 == kTokenTag; }

/// One to three numbers, or none. A negative one wraps, and the launch refuses it by name.
struct Extent {
  constexpr Extent() = default;

  template <Size... Numbers>
  constexpr explicit Extent(const Numbers&... numbers)
      : values{size_or_token(numbers)...}, dimensions(sizeof...(numbers)) {
    static_assert(sizeof...(numbers) <= 3, "a range has at most three dimensions");
  }

  /// The product of the numbers.
  [[nodiscard]] constexpr std::size_t count() const {
    std::size_t product = 1;
    for (std::size_t axis = 0; axis < dimensions; ++axis) product *= values[axis];
    return product;
  }

  std::array<std::size_t, 3> values{};
  std::size_t dimensions = 0;
  friend bool operator==(const Extent&, const Extent&) = default;
};

struct Grid {
  Extent global;
  Extent local;
  Extent offset;
};

}  // namespace detail

/// The work-items of a launch: `{x}`, `{x, y}` or `{x, y, z}`.
class Range {
 public:
  template <detail::Size... More>
  constexpr Range(const detail::Size auto& x, const More&... more)
      : grid_{detail::Extent(x, more...), {}, {}} {}

  constexpr explicit Range(const detail::Grid& grid) : grid_(grid) {}

  /// Sets the work-group size, which must divide the range unless it is rounded up.
  template <detail::Size... More>
  [[nodiscard]] constexpr Range local(const detail::Size auto& x, const More&... more) const {
    Range range = *this;
    range.grid_.local = detail::Extent(x, more...);
    return range;
  }

  /// Sets the first global id.
  template <detail::Size... More>
  [[nodiscard]] constexpr Range offset(const detail::Size auto& x, const More&... more) const {
    Range range = *this;
    range.grid_.offset = detail::Extent(x, more...);
    return range;
  }

  /// Pads the range to whole work-groups. The kernel must ignore the extra items.
  [[nodiscard]] constexpr Range round_up() const {
    Range range = *this;
    range.rounds_up_ = true;
    return range;
  }

  [[nodiscard]] constexpr const detail::Grid& grid() const { return grid_; }
  [[nodiscard]] constexpr bool rounds_up() const { return rounds_up_; }

 private:
  detail::Grid grid_;
  bool rounds_up_ = false;
};

}  // namespace clweave
