// The text of a kernel that calls several `per_item` kernels in turn, on the range that they share.
#pragma once

#include <clweave/range.h>

#include <cstddef>
#include <string>
#include <vector>

#include "runtime/fuse/kernel_code.h"

namespace clweave::fuse {

struct ChainText {
  /// A type in the terms of one of the calls' programs.
  struct Type {
    std::size_t call;
    std::string name;
  };

  /// One of the kernel's own: a value, a pointer or a local pointer.
  struct Parameter {
    Passing passing;
    Type type = {};
    /// Of what a pointer points to.
    std::size_t alignment = 1;
    bool is_restrict = false;
  };

  /// Stands for one work-item's elements of a scratch buffer, and starts as zeros.
  struct Variable {
    Type type;
    std::size_t count;
  };

  struct Argument {
    Passing passing;
    /// Of a parameter, or of a variable.
    std::size_t index = 0;
    /// If it is a variable, how many elements the callee sees there.
    std::size_t private_elements = 0;
    /// For a loaded value.
    std::string type_name = {};
  };

  struct Call {
    const KernelCode* kernel;
    std::vector<Argument> arguments;
  };

  /// The copies of the callees and the kernel, whose names all begin with `name`. After the
  /// parameters it takes a `ulong` of bytes to add to each pointer.
  [[nodiscard]] std::string write(const std::string& name) const;

  std::vector<Parameter> parameters;
  std::vector<Variable> variables;
  std::vector<Call> calls;
  /// Without dimensions if the driver picks it.
  detail::Extent group;
  bool has_one_dimension = false;
};

}  // namespace clweave::fuse
