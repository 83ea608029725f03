#pragma once

#include <clweave/value_type.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>

#include "runtime/api/misuse.h"
#include "runtime/opencl/number_types.h"

namespace clweave::api {

template <class T>
T load(const void* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <class T>
std::uint64_t word_of(T value) {
  std::uint64_t word = 0;
  std::memcpy(&word, &value, std::min(sizeof value, sizeof word));
  return word;
}

/// The bytes of the same number as a `to`, at the start of the word. Floating types round to the
/// nearest. Empty if the number is out of range, or has a fraction that an integer would lose.
std::optional<std::uint64_t> convert_number(const void* number, detail::ValueType from,
                                            detail::ValueType to);

std::string number_text(const void* number, detail::ValueType type);

/// As `convert_number`, but refuses with a message that begins with `where`.
template <class Where>
std::uint64_t converted(const void* number, detail::ValueType from, detail::ValueType to,
                        const Where& where) {
  if (const auto word = convert_number(number, from, to)) return *word;
  misuse(where, ": ", opencl::describe(to), " cannot hold ", number_text(number, from));
}

/// How many bits the absolute value of a converted integer takes.
inline unsigned bit_width_of(std::uint64_t word, detail::ValueType type) {
  const unsigned unused = 64 - 8 * type.size;
  const bool is_negative =
      type.kind == detail::NumberKind::signed_integer && word << unused >> 63 != 0;
  return std::bit_width(is_negative ? ~word << unused >> unused : word);
}

}  // namespace clweave::api
