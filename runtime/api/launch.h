#pragma once

#include <clweave/argument.h>
#include <clweave/kernel.h>

#include <cstdint>
#include <functional>
#include <optional>

#include "runtime/api/batch.h"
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

/// Fits a checked launch's slices, and pins it if there is a device. Returns whether the task is
/// ready. Otherwise it had nothing to do, or has gone into the batch: with its copies, or in check
/// mode through `add_checked`.
bool finish_launch(State& state, exec::Task& task, Verdict verdict,
                   std::optional<std::size_t> device, std::optional<Batch>& batch,
                   const std::function<void(Batch&)>& add_checked);

}  // namespace clweave::api
