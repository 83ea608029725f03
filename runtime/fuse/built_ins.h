#pragma once

#include <string_view>

namespace clweave::fuse {

/// Whether OpenCL C has a function of this name.
bool is_built_in_function(std::string_view name);

}  // namespace clweave::fuse
