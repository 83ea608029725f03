#pragma once

#include <chrono>
#include <optional>

#include "runtime/opencl/driver.h"
#include "runtime/opencl/quirks.h"

namespace clweave::opencl {

using Event = cl::Event;

/// Positive while the command is unfinished, 0 once it has succeeded, an error code if it failed.
/// A null event stands for a marker that the driver refused, and has failed.
cl_int status_of(cl_event event);

/// Returns when the command has finished, well or badly, and the host may see what it wrote. It
/// spins for at most 100 µs. The command's queue must have been flushed.
void wait_for(cl_event event, const Quirks& quirks);

/// The running time of a finished command on a profiling queue, if the driver tells it.
std::optional<std::chrono::nanoseconds> duration_of(cl_event event);

}  // namespace clweave::opencl
