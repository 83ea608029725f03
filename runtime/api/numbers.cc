#include "runtime/api/numbers.h"

#include "runtime/opencl/driver.h"  // Sets the version that cl_half.h is read for.

#include <CL/cl_half.h>

#include <cmath>
#include <limits>
#include <sstream>
#include <type_traits>
#include <utility>

namespace clweave::api {
namespace {

using detail::NumberKind;
using detail::ValueType;

// Calls `visit` with a value of the C++ type that a scalar type stands for.
template <class Visit>
auto with_type(ValueType type, Visit visit) {
  if (type.kind == NumberKind::floating) {
    if (type.size == sizeof(float)) return visit(float{});
    return type.size == sizeof(double) ? visit(double{}) : visit(static_cast<long double>(0));
  }
  const bool is_signed = type.kind == NumberKind::signed_integer;
  switch (type.size) {
    case 1:
      return is_signed ? visit(std::int8_t{}) : visit(std::uint8_t{});
    case 2:
      return is_signed ? visit(std::int16_t{}) : visit(std::uint16_t{});
    case 4:
      return is_signed ? visit(std::int32_t{}) : visit(std::uint32_t{});
    default:
      return is_signed ? visit(std::int64_t{}) : visit(std::uint64_t{});
  }
}

template <class To, class From>
bool fits(From value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (std::is_floating_point_v<To>) {
    return !std::isfinite(value) || std::isfinite(static_cast<To>(value));
  } else if constexpr (std::is_integral_v<From>) {
    return std::in_range<To>(value);
  } else {
    // The largest integer may round up as a `From`, but the power of two above it is exact.
    return value == std::trunc(value) && value >= static_cast<From>(Limits::min()) &&
           value < std::ldexp(From{1}, Limits::digits);
  }
}

std::optional<std::uint64_t> to_half(double value) {
  const cl_half half = cl_half_from_double(value, CL_HALF_RTE);
  if (std::isfinite(value) && !std::isfinite(cl_half_to_float(half))) return std::nullopt;
  return word_of(half);
}

}  // namespace

std::optional<std::uint64_t> convert_number(const void* number, ValueType from, ValueType to) {
  // A byte has no sign of its own, so it takes that of a one-byte parameter.
  if (from.kind == NumberKind::byte && to.size == 1) from = to;
  return with_type(from, [&](auto from_type) {
    const auto value = load<decltype(from_type)>(number);
    if (to.kind == NumberKind::floating && to.size == sizeof(cl_half)) {
      return to_half(static_cast<double>(value));
    }
    return with_type(to, [&](auto to_type) -> std::optional<std::uint64_t> {
      using To = decltype(to_type);
      if (!fits<To>(value)) return std::nullopt;
      return word_of(static_cast<To>(value));
    });
  });
}

std::string number_text(const void* number, ValueType type) {
  return with_type(type, [&](auto of_type) {
    std::ostringstream text;
    text.precision(std::numeric_limits<decltype(of_type)>::digits10);
    text << +load<decltype(of_type)>(number);
    return text.str();
  });
}

}  // namespace clweave::api
