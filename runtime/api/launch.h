#pragma once

#include <clweave/argument.h>
#include <clweave/kernel.h>

#include <cstdint>

#include "runtime/api/state.h"
#include "runtime/exec/task.h"

namespace clweave::api {

/// The kernel, if it is this runtime's and takes arguments of these types.
exec::KernelRecord& checked_kernel(const State& state, const Kernel& handle,
                                   const detail::Arguments& arguments);

enum class Verdict : std::uint8_t {
  does_nothing,
  ready,
  needs_fitting,  ///< See slice_arguments.h.
};

/// Checks the launch's range and the values of its arguments, and captures them.
Verdict check_launch(State& state, exec::Task& task, bool rounds_up,
                     const detail::Arguments& arguments);

}  // namespace clweave::api
