#pragma once

#include <clweave/argument.h>

#include <cstddef>
#include <iosfwd>

#include "runtime/opencl/signature.h"

namespace clweave::api {

/// Prints as: blend, argument 2 (global float* sum)
struct Position {
  const opencl::Signature& signature;
  std::size_t index;
};

std::ostream& operator<<(std::ostream& out, const Position& position);

struct SignatureMatch {
  /// A buffer stands for a by-value parameter.
  bool loads_values = false;
};

/// Whether a value of one type may be given for the other.
bool values_agree(detail::ValueType given, detail::ValueType wanted);

/// Checks the count, kinds and types of a call's arguments. The verdict depends on their types
/// alone; their values serve for the message.
SignatureMatch check_signature(const opencl::Signature& signature,
                               const detail::Arguments& arguments);

}  // namespace clweave::api
