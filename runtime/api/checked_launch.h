#pragma once

#include <clweave/argument.h>

#include <cstddef>
#include <functional>
#include <string>

#include "runtime/api/batch.h"

namespace clweave::api {

/// Adds a launch that has passed `check_launch`, in check mode. `given` is its range before
/// rounding up. Without `name_of(argument)`, errors use the names of the buffers.
void add_checked_launch(Batch& batch, exec::Task&& task, const detail::Extent& given,
                        const detail::Arguments& arguments,
                        const std::function<std::string(std::size_t)>& name_of = nullptr);

}  // namespace clweave::api
