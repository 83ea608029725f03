#pragma once

#include <clweave/argument.h>

#include <cstddef>

#include "runtime/opencl/signature.h"

namespace clweave::api {

using opencl::Position;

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
