#pragma once

#include <clweave/range.h>
#include <clweave/value_type.h>

#include <cstddef>
#include <string>
#include <vector>

#include "runtime/opencl/device.h"
#include "runtime/opencl/driver.h"

namespace clweave::opencl {

struct Parameter {
  /// `unknown` if the driver gives no argument info. The rest is then empty too.
  enum class Kind { unknown, value, global, constant, local, image, sampler };

  Kind kind = Kind::unknown;
  std::string name;
  /// As the source spells it, with the star of a pointer.
  std::string type_name;
  /// Of the value, or of what a pointer points to.
  detail::ValueType type;
  bool is_read_only = false;

  [[nodiscard]] bool is_pointer() const {
    return kind == Kind::global || kind == Kind::constant || kind == Kind::local;
  }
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

/// Types that the source defines itself are left with size 0: see type_probe.h.
Signature read_signature(const Device& device, cl_kernel kernel);

}  // namespace clweave::opencl
