#pragma once

#include "runtime/api/batch.h"
#include "runtime/api/state.h"
#include "runtime/exec/task.h"

namespace clweave::api {

/// The first call for a program builds them. Null if there is none.
const std::shared_ptr<exec::KernelRecord>& twin_of(State& state, exec::KernelRecord& kernel,
                                                   bool loads);

/// Readies a launch that has slices among its arguments, or buffers for values. Each slice has the
/// bytes that the kernel is to receive as its window. Aligned ones become sub-buffers; the rest go
/// to a twin of the kernel. Returns false if there is no twin.
bool fit_arguments(State& state, exec::Task& task);

/// Only gives each use the window that the driver can be given.
void settle_windows(const opencl::Device& device, exec::Task& task);

/// A launch that cannot be fitted gets aligned copies of its slices, and its values by way of the
/// host.
void add_through_copies(Batch& batch, exec::Task&& task);

}  // namespace clweave::api
