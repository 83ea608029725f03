#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "runtime/fuse/kernel_code.h"

namespace clweave::fuse {

/// What to write before and after the index of every `parameter[index]`.
struct IndexRewrite {
  std::string before;
  std::string after;
  friend auto operator<=>(const IndexRewrite&, const IndexRewrite&) =
      default;  // NOLINT(modernize-use-nullptr): no pointer here
};

struct Isolation {
  /// Goes before every name that the program declares.
  std::string prefix;
  /// Each function takes a `clweave_item_t` first, from which the work-item functions answer.
  bool restates_ids = false;
  /// By position, the parameters that point to `private` memory instead. The kernel only indexes
  /// them.
  std::map<std::size_t, IndexRewrite> private_parameters = {};
};

/// A copy of the kernel as a function that can share a program with any other. It loses `restrict`
/// and reads `constant` arguments as `global` ones, as both allow caches that miss a fused kernel's
/// own writes.
std::string isolate(const KernelCode& kernel, const Isolation& isolation);

/// A type's name as the driver reports it, in such a copy.
std::string isolated_type(const KernelCode& kernel, const std::string& prefix,
                          const std::string& type_name);

}  // namespace clweave::fuse
