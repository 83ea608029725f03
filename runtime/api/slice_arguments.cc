#include "runtime/api/slice_arguments.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "runtime/api/batch.h"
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

// Two memory objects over the same bytes may not both be used if one is written, so such arguments
// share a window.
Pointers find_pointers(const opencl::Device& device, Task& task) {
  const auto& arguments = task.launch()->arguments;
  Pointers pointers;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (arguments[index].kind != KernelArgument::Kind::buffer) continue;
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

void build_offset_kernels(State& state, exec::ProgramRecord& program) {
  const opencl::Program& built = program.built;
  // A file that has changed since would give the twin other code than the kernel has.
  if (!built.fingerprint || built.fingerprint != fingerprint_of(*built.source)) return;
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
    twins = state.executor.keep_program(opencl::compile(
        state.device, state.cache,
        {built.source->text + opencl::offset_kernels(signatures), built.source->options}));
  } catch (const Error&) {
    return;  // Copies are slower, but as right.
  }
  for (KernelRecord& kernel : program.kernels) {
    kernel.with_offsets =
        find_kernel(twins, opencl::kOffsetKernelPrefix + kernel.kernel.signature().name);
  }
}

// A moved pointer must still be aligned for what it points to, such as a float4 in a slice of
// floats.
bool keeps_alignment(const opencl::Signature& signature, const Pointer& pointer) {
  const detail::ValueType type = signature.parameters[pointer.argument].type;
  const std::size_t size = type.size == 0 ? 1 : type.size;
  return pointer.view.begin % (size & (~size + 1)) == 0;
}

bool add_offsets(State& state, Task& task, const Pointers& pointers) {
  exec::Launch& launch = *task.launch();
  KernelRecord& kernel = launch.kernel();
  const opencl::Signature& signature = kernel.kernel.signature();
  for (const Pointer& pointer : pointers) {
    if (!keeps_alignment(signature, pointer)) return false;
  }
  std::call_once(kernel.program.offset_kernels_built, build_offset_kernels, std::ref(state),
                 std::ref(kernel.program));
  if (!kernel.with_offsets) return false;

  for (std::size_t index = 0; index < signature.parameters.size(); ++index) {
    if (!signature.parameters[index].takes_buffer()) continue;
    const auto pointer = std::ranges::find(pointers, index, &Pointer::argument);
    const cl_ulong offset =
        pointer == pointers.end() ? 0 : pointer->view.begin - pointer->window.begin;
    launch.arguments.push_back({KernelArgument::Kind::word, sizeof offset, offset});
  }
  launch.handle = &kernel.with_offsets;
  return true;
}

void submit_through_copies(State& state, Task& task, const Pointers& pointers) {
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
  Batch batch(state);
  batch.add_with_detour(std::move(task), routed, exec::Place::device);
  batch.submit();
}

}  // namespace

void submit_with_slices(State& state, Task& task) {
  const Pointers pointers = find_pointers(state.device, task);
  const bool needs_offsets = std::ranges::any_of(
      pointers, [](const Pointer& pointer) { return pointer.view.begin != pointer.window.begin; });
  if (needs_offsets && !add_offsets(state, task, pointers)) {
    return submit_through_copies(state, task, pointers);
  }
  for (const Pointer& pointer : pointers) task.uses[pointer.use].window = pointer.window;
  state.executor.submit(task);
}

}  // namespace clweave::api
