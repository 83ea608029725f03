#pragma once

#include <clweave/argument.h>

#include "runtime/exec/task.h"
#include "runtime/opencl/device.h"

namespace clweave::api {

/// Checks a call against its kernel's signature, and completes the task, which holds a `Launch`.
/// Returns false if there is nothing to do.
bool check_launch(const opencl::Device& device, bool rounds_up, const detail::Arguments& arguments,
                  exec::Task& task);

}  // namespace clweave::api
