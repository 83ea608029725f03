#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace clweave::detail {

enum class NumberKind : std::uint16_t {
  none,  ///< A struct, known only by its size.
  signed_integer,
  unsigned_integer,
  floating,
  byte,  ///< `char` or `std::byte`, which have no agreed sign.
};

/// The type of a value or of a buffer's elements, in terms that the host and OpenCL C share.
struct ValueType {
  NumberKind kind = NumberKind::none;
  std::uint16_t number_size = 0;
  /// Of the whole vector or struct. 0 where it is unknown, as for `void`.
  std::uint32_t size = 0;

  [[nodiscard]] constexpr bool is_number() const {
    return kind != NumberKind::none && size == number_size;
  }
  friend constexpr bool operator==(ValueType a, ValueType b) {
    return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b);
  }
};

/// `cl_float4` and its kin.
template <class T>
concept OpenClVector = std::is_union_v<T> && std::is_array_v<decltype(T::s)>;

template <class T>
constexpr ValueType value_type_of() {
  if constexpr (std::is_same_v<T, char> || std::is_same_v<T, std::byte>) {
    return {NumberKind::byte, 1, 1};
  } else if constexpr (std::is_enum_v<T>) {
    return value_type_of<std::underlying_type_t<T>>();
  } else if constexpr (std::is_floating_point_v<T>) {
    return {NumberKind::floating, sizeof(T), sizeof(T)};
  } else if constexpr (std::is_integral_v<T>) {
    return {std::is_signed_v<T> ? NumberKind::signed_integer : NumberKind::unsigned_integer,
            sizeof(T), sizeof(T)};
  } else if constexpr (OpenClVector<T>) {
    ValueType type = value_type_of<std::remove_extent_t<decltype(T::s)>>();
    type.size = sizeof(T);
    return type;
  } else {
    return {NumberKind::none, 0, sizeof(T)};
  }
}

}  // namespace clweave::detail
