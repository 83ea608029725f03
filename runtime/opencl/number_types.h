#pragma once

#include <clweave/value_type.h>

#include <string>
#include <vector>

namespace clweave::opencl {

struct NumberType {
  std::string name;
  detail::ValueType type;
};

/// OpenCL C's scalar and vector types, such as `uint` and `float4`.
const std::vector<NumberType>& number_types();

/// The OpenCL C name of a type, or "a struct of n bytes".
std::string describe(detail::ValueType type);

}  // namespace clweave::opencl
