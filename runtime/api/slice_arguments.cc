#include "runtime/api/slice_arguments.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "runtime/api/devices.h"
#include "runtime/api/misuse.h"
#include "runtime/opencl/offset_kernels.h"
#include "runtime/opencl/program.h"

namespace clweave::api {
namespace {

using exec::KernelArgument;
using exec::KernelRecord;
using exec::Task;
using exec::Use;
using graph::ByteRange;

struct Pointer {
  std::size_t argument;
  std::size_t use;
  ByteRange view;    // What the kernel is to receive.
  ByteRange window;  // What the driver can be given.
};

using Pointers = boost::container::small_vector<Pointer, 8>;

bool is_loaded(const KernelArgument& argument) {
  return argument.kind == KernelArgument::Kind::loaded_value;
}

// Two memory objects over the same bytes may not both be used if one is written, so such arguments
// share a window.
Pointers find_pointers(const opencl::Device& device, Task& task) {
  const auto& arguments = task.launch()->arguments;
  Pointers pointers;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (arguments[index].kind != KernelArgument::Kind::buffer && !is_loaded(arguments[index]))
      continue;
    Use& use = task.uses[arguments[index].data];
    if (use.buffer->layout.place != exec::Place::device) continue;
    if (use.window.empty()) use.window = use.bytes;
    pointers.push_back(
        {index, arguments[index].data, use.window, window_over(device, *use.buffer, use.window)});
  }
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (Pointer& a : pointers) {
      for (Pointer& b : pointers) {
        if (a.window == b.window || !a.window.overlaps(b.window) ||
            task.uses[a.use].buffer != task.uses[b.use].buffer || !writes(task.uses[a.use].mode)) {
          continue;
        }
        a.window = b.window = a.window.hull(b.window);
        has_changed = true;
      }
    }
  }
  return pointers;
}

void build_twins(State& state, exec::ProgramRecord& program, opencl::Twin twin) {
  const opencl::Program& built = program.built;
  // A file that has changed since would give the twin other code than the kernel has.
  if (!built.source || !is_unchanged(*built.source, built.snapshot)) return;
  // From OpenCL C 2.0 a program may have variables, which a second program would not share.
  const std::string& options = built.source->options;
  if (options.find("-cl-std=") != options.find("-cl-std=CL1")) return;
  std::vector<const opencl::Signature*> signatures;
  for (const KernelRecord& kernel : program.kernels) {
    const opencl::Signature& signature = kernel.kernel.signature();
    if (signature.local_bytes == 0 || state.device.quirks.calls_kernels_with_locals) {
      signatures.push_back(&signature);
    }
  }
  std::shared_ptr<exec::ProgramRecord> twins;
  try {
    twins = keep_program(
        state, opencl::compile(state.device, state.cache,
                               {built.source->text + opencl::offset_kernels(signatures, twin),
                                built.source->options}));
  } catch (const Error&) {
    return;  // Copies are slower, but as right.
  }
  for (KernelRecord& kernel : program.kernels) {
    kernel.twins[static_cast<std::size_t>(twin)] =
        find_kernel(twins, opencl::kOffsetKernelPrefix + kernel.kernel.signature().name);
  }
}

// A moved pointer must still be aligned for what it points to, such as a float4 in a slice of
// floats.
bool keeps_alignment(const opencl::Signature& signature, const Pointer& pointer) {
  return pointer.view.begin % signature.parameters[pointer.argument].alignment() == 0;
}

// Turns a loaded value into a dummy, and appends the buffer that the twin reads in its place.
void add_source_of_value(exec::Launch& launch, std::size_t index) {
  const KernelArgument given = launch.arguments[index];
  if (!is_loaded(given))
    return launch.arguments.push_back({KernelArgument::Kind::null_pointer, 0, 0});
  launch.arguments[index] = {KernelArgument::Kind::bytes, given.size, launch.values.size()};
  launch.values.resize(launch.values.size() + given.size);
  launch.arguments.push_back({KernelArgument::Kind::buffer, 0, given.data});
}

bool add_offsets(State& state, Task& task, const Pointers& pointers, bool loads) {
  exec::Launch& launch = *task.launch();
  KernelRecord& kernel = launch.kernel();
  const std::vector<opencl::Parameter>& parameters = kernel.kernel.signature().parameters;
  for (const Pointer& pointer : pointers) {
    if (!keeps_alignment(kernel.kernel.signature(), pointer)) return false;
  }
  if (kernel.takes_offsets) {
    launch.arguments.resize(parameters.size() -
                            std::ranges::count_if(parameters, &opencl::Parameter::takes_buffer));
  } else {
    const std::shared_ptr<KernelRecord>& twin = twin_of(state, kernel, loads);
    if (!twin) return false;
    launch.handle = &twin;
  }

  for (std::size_t index = 0, count = launch.arguments.size(); index < count; ++index) {
    if (loads && parameters[index].kind == opencl::Parameter::Kind::value) {
      add_source_of_value(launch, index);
    } else if (!parameters[index].takes_buffer()) {
      continue;
    }
    const auto pointer = std::ranges::find(pointers, index, &Pointer::argument);
    const cl_ulong offset =
        pointer == pointers.end() ? 0 : pointer->view.begin - pointer->window.begin;
    launch.arguments.push_back({KernelArgument::Kind::word, sizeof offset, offset});
  }
  return true;
}

// The host task does nothing, but the launch is held until it has run.
void fetch_value(Batch& batch, Task& task, KernelArgument& argument) {
  const Use source = task.uses[argument.data];
  const std::string& name = source.buffer->layout.name;
  const auto value =
      exec::Region::of(*batch.temporary("copy of " + name, argument.size, exec::Place::host));
  batch.copy("download " + name, exec::Region::of(*source.buffer, source.bytes), value);
  add_uses(batch.add(exec::staging_task("receive " + name, [](exec::Uses /*uses*/) {})), value,
           AccessMode::read_write);
  argument = {KernelArgument::Kind::host_value, argument.size, task.uses.size()};
  add_uses(task, value, AccessMode::read);
}

}  // namespace

const std::shared_ptr<KernelRecord>& twin_of(State& state, KernelRecord& kernel, bool loads) {
  const auto twin = loads ? opencl::Twin::offsets_and_loads : opencl::Twin::offsets;
  const auto which = static_cast<std::size_t>(twin);
  std::call_once(kernel.program.twins_built[which], build_twins, std::ref(state),
                 std::ref(kernel.program), twin);
  return kernel.twins[which];
}

bool fit_arguments(State& state, Task& task) {
  const Pointers pointers = find_pointers(state.device, task);
  const bool loads = std::ranges::any_of(task.launch()->arguments, is_loaded);
  const bool needs_offsets = std::ranges::any_of(
      pointers, [](const Pointer& pointer) { return pointer.view.begin != pointer.window.begin; });
  if ((needs_offsets || loads) && !add_offsets(state, task, pointers, loads)) return false;
  for (const Pointer& pointer : pointers) task.uses[pointer.use].window = pointer.window;
  return true;
}

void settle_windows(const opencl::Device& device, Task& task) {
  for (const Pointer& pointer : find_pointers(device, task))
    task.uses[pointer.use].window = pointer.window;
}

void add_through_copies(Batch& batch, Task&& task) {
  const State& state = batch.state();
  for (KernelArgument& argument : task.launch()->arguments) {
    if (!is_loaded(argument)) continue;
    task.uses[argument.data].window = {};
    task.uses[argument.data].is_declared_only = true;
    fetch_value(batch, task, argument);
  }
  const Pointers pointers = find_pointers(state.device, task);
  std::vector<std::size_t> routed;
  std::vector<std::size_t> arguments;
  for (const Pointer& pointer : pointers) {
    Use& use = task.uses[pointer.use];
    if (window_over(state.device, *use.buffer, pointer.view).begin == pointer.view.begin) continue;
    // The copy is of all that the kernel receives, even if it has declared only a part.
    if (use.bytes != pointer.view && use.mode == AccessMode::overwrite)
      use.mode = AccessMode::write;
    use.bytes = pointer.view;
    routed.push_back(pointer.use);
    arguments.push_back(pointer.argument);
  }
  for (std::size_t i = 0; i < routed.size(); ++i) {
    check_can_be_copied(task, routed[i], task.name());
    task.launch()->arguments[arguments[i]].data = task.uses.size() + i;
  }
  for (const Pointer& pointer : pointers) {
    Use& use = task.uses[pointer.use];
    use.window = window_over(state.device, *use.buffer, pointer.view);
  }
  batch.add_with_detour(std::move(task), routed, exec::Place::device);
}

}  // namespace clweave::api
