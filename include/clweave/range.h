#pragma once

#include <array>
#include <concepts>
#include <cstddef>

namespace clweave {

namespace detail {

/// One to three numbers, or none. A negative one wraps, and the launch refuses it by name.
struct Extent {
  constexpr Extent() = default;

  template <std::integral... Numbers>
  constexpr explicit Extent(Numbers... numbers)
      : values{static_cast<std::size_t>(numbers)...}, dimensions(sizeof...(numbers)) {
    static_assert(sizeof...(numbers) <= 3, "a range has at most three dimensions");
  }

  std::array<std::size_t, 3> values{};
  unsigned dimensions = 0;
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
  template <std::integral... More>
  constexpr Range(std::integral auto x, More... more) : grid_{detail::Extent(x, more...), {}, {}} {}

  /// Sets the work-group size, which must divide the range unless it is rounded up.
  template <std::integral... More>
  [[nodiscard]] constexpr Range local(std::integral auto x, More... more) const {
    Range range = *this;
    range.grid_.local = detail::Extent(x, more...);
    return range;
  }

  /// Sets the first global id.
  template <std::integral... More>
  [[nodiscard]] constexpr Range offset(std::integral auto x, More... more) const {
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
