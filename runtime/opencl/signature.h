#pragma once

#include <clweave/range.h>
#include <clweave/value_type.h>

#include <bit>
#include <cstddef>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/opencl/device.h"
#include "runtime/opencl/driver.h"

namespace clweave::opencl {

struct Parameter {
  /// `unknown` if neither the driver nor the source tells. At most `type.size` is known then.
  enum class Kind { unknown, value, global, constant, local, image, sampler };

  Kind kind = Kind::unknown;
  std::string name;
  /// As the source spells it, with the star of a pointer.
  std::string type_name;
  /// Of the value, or of what a pointer points to.
  detail::ValueType type;
  bool is_read_only = false;
  bool is_write_only = false;

  [[nodiscard]] bool takes_buffer() const { return kind == Kind::global || kind == Kind::constant; }
  /// What a pointer to its type must be a multiple of.
  [[nodiscard]] std::size_t alignment() const {
    return type.size == 0 ? 1 : std::size_t{1} << std::countr_zero(type.size);
  }
  [[nodiscard]] bool is_pointer() const { return takes_buffer() || kind == Kind::local; }
};

/// What a kernel asks of a launch.
struct Signature {
  std::string name;
  std::vector<Parameter> parameters;
  /// From `reqd_work_group_size`, or without dimensions.
  detail::Extent required_group;
  /// Taken by the kernel's own `local` variables.
  std::size_t local_bytes = 0;
};

/// PoCL reports a name that a built-in function has too, such as `distance`, with a prefix.
inline std::string_view as_written(std::string_view name) {
  return name.starts_with("_cl_") ? name.substr(4) : name;
}

/// Prints as: blend, argument 2 (global float* sum)
struct Position {
  const Signature& signature;
  std::size_t index;
};

std::ostream& operator<<(std::ostream& out, const Position& position);

/// Types that the source defines itself are left with size 0: see type_probe.h.
Signature read_signature(const Device& device, cl_kernel kernel);

/// For a kernel with no source: learns the sizes of values of unknown type from which sizes the
/// driver accepts. Changes the kernel's arguments.
void find_sizes_by_trial(cl_kernel kernel, Signature& signature);

}  // namespace clweave::opencl
