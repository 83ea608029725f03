// Programs and launches on a runtime's several devices.
#pragma once

#include <cstddef>
#include <memory>

#include "runtime/api/state.h"

namespace clweave::api {

/// Keeps a program of the first device, and builds it for those that take any launch. A generated
/// one holds the first driver's macros, so it serves only devices of the same model.
std::shared_ptr<exec::ProgramRecord> keep_program(State& state, opencl::Program program,
                                                  bool is_generated = false);

/// Throws unless the runtime has such a device.
const opencl::Device& device_at(const State& state, std::size_t index, const std::string& call);

/// Ties a task that is ready to submit to a device, and builds its kernel there. Throws if it
/// cannot run there.
void pin(State& state, exec::Task& task, std::size_t device);

}  // namespace clweave::api
