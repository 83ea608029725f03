#pragma once

#include <array>
#include <chrono>
#include <functional>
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

/// How long to sleep between polls, so far into a wait: not at all for 100 µs, then a small part.
std::chrono::nanoseconds pause_after(std::chrono::nanoseconds waited);

/// Calls `action` on a driver's thread when the command succeeds. After a failure it may not.
void call_when_complete(cl_event event, std::function<void()> action);

/// Another reference to a program's own event, whose queue is flushed so that it will finish.
Event share_foreign(cl_event event);

Event create_user_event(cl_context context);
void finish_user_event(const Event& event, bool has_failed);

/// When a finished command on a profiling queue was queued, submitted, started and ended, by the
/// device's clock. A time that the driver does not give, or that cannot be right, is empty.
std::array<std::optional<std::chrono::nanoseconds>, 4> times_of(cl_event event);

}  // namespace clweave::opencl
