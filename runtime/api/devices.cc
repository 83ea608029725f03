#include "runtime/api/devices.h"

#include <algorithm>
#include <utility>

#include "runtime/api/misuse.h"
#include "runtime/exec/needs.h"
#include "runtime/fuse/kernel_code.h"
#include "runtime/opencl/build.h"
#include "runtime/opencl/program_text.h"

namespace clweave::api {
namespace {

opencl::Program build_for(State& state, const exec::ProgramRecord& program,
                          const opencl::Device& device) {
  const opencl::Program& built = program.built;
  const opencl::Device& first = state.devices[0];
  const bool is_same_model = device.identity == first.identity;
  const auto source = built.source ? built.source : opencl::source_of(first, built.handle);
  if (!is_same_model && (!source || program.is_generated)) misuse("its program has no source");
  if (built.snapshot && !is_unchanged(*source, built.snapshot)) misuse("its files have changed");
  if (source) return opencl::compile(device, state.cache, *source);
  return opencl::take_over(
      device, state.cache,
      opencl::build_binary(device, opencl::binary_of(first.id, built.handle), ""));
}

// A struct may be laid out otherwise, and a macro may even change the parameters.
bool takes_same_arguments(const opencl::Signature& a, const opencl::Signature& b) {
  return a.required_group == b.required_group &&
         std::ranges::equal(a.parameters, b.parameters, [](const auto& one, const auto& other) {
           return one.type.size == other.type.size || one.type.size == 0 || other.type.size == 0;
         });
}

// Each device would have its own value of a program's variable.
bool keeps_state(const opencl::ProgramText& text, const opencl::Signature& signature) {
  return text.outline &&
         std::ranges::any_of(
             text.outline->reached_from(std::string(opencl::as_written(signature.name))),
             [](const fuse::Declaration* declaration) { return fuse::keeps_state(*declaration); });
}

// Returns why it does not build there, or nothing.
std::string clone(State& state, exec::ProgramRecord& program, std::size_t device) {
  const std::scoped_lock lock(program.cloning);
  const auto [outcome, is_new] = program.clone_errors.try_emplace(device);
  if (!is_new) return outcome->second;
  try {
    const auto clones =
        state.executor.keep_program(build_for(state, program, state.devices[device]));
    const opencl::ProgramText text =
        program.is_generated ? opencl::ProgramText()
                             : opencl::read_text(state.devices[device], state.cache,
                                                 clones->built.source, clones->built.snapshot);
    for (exec::KernelRecord& kernel : program.kernels) {
      const opencl::Signature& signature = kernel.kernel.signature();
      auto found = find_kernel(clones, signature.name);
      if (found && takes_same_arguments(signature, found->kernel.signature()) &&
          !keeps_state(text, signature)) {
        state.executor.add_clone(kernel, device, std::move(found));
      }
    }
  } catch (const Error& error) {
    outcome->second = error.what();
  }
  return outcome->second;
}

std::string obstacle_to_launch(State& state, const exec::Task& task, std::size_t device) {
  exec::KernelRecord& kernel = task.launch()->kernel();
  if (std::string error = clone(state, kernel.program, device); !error.empty()) return error;
  if (kernel.on(device) == nullptr)
    return "it has other parameters there, or uses a program-scope variable";
  return obstacle_on(state.devices[device], task, *kernel.on(device));
}

}  // namespace

std::shared_ptr<exec::ProgramRecord> keep_program(State& state, opencl::Program program,
                                                  bool is_generated) {
  auto record = state.executor.keep_program(std::move(program));
  record->is_generated = is_generated;
  for (exec::KernelRecord& kernel : record->kernels) kernel.clones.resize(state.devices.size());
  for (std::size_t device = 1; device < state.devices.size(); ++device) {
    if (state.executor.takes_any_launch(device)) clone(state, *record, device);
  }
  return record;
}

const opencl::Device& device_at(const State& state, std::size_t index, const std::string& call) {
  if (index < state.devices.size()) return state.devices[index];
  misuse(call, ": expected a device from 0 to ", state.devices.size() - 1, ", got ",
         static_cast<std::ptrdiff_t>(index), "; Options::devices chooses them");
}

void pin(State& state, exec::Task& task, std::size_t device) {
  const std::string& name = device_at(state, device, task.name()).name;
  if (state.devices.size() == 1) return;
  std::string obstacle;
  if (device != 0 && is_tied_to_first_device(task)) {
    obstacle = "adopted and exported memory, and buffers in also(...), stay on device 0";
  } else if (device != 0 && task.launch() != nullptr) {
    obstacle = obstacle_to_launch(state, task, device);
  }
  if (!obstacle.empty())
    misuse(task.name(), ": cannot run on device ", device, " (", name, "): ", obstacle);
  task.device = static_cast<std::int8_t>(device);
  task.needs_binding = true;
}

}  // namespace clweave::api
