// Meeting a program's own OpenCL objects.
#include <clweave/runtime.h>

#include <utility>

#include "runtime/api/batch.h"
#include "runtime/api/devices.h"
#include "runtime/api/regions.h"
#include "runtime/opencl/program.h"

namespace clweave {
namespace {

using exec::Place;

template <class Handle>
void check_context(const api::State& state, const std::string& call, Handle object) {
  if (object == nullptr) api::misuse(call, ": expected an OpenCL object, got null");
  if (opencl::context_of(object) == state.device.context()) return;
  throw Error(call + ": the object belongs to another context; create the Runtime on that one",
              CL_INVALID_CONTEXT);
}

// The other side knows these buffers by their memory objects, so they keep their storage.
exec::Task& add_with_uses(api::State& state, api::Batch& batch, exec::Task&& task,
                          std::initializer_list<detail::Declared> accesses) {
  for (const detail::Declared& access : accesses) {
    const exec::Region region = api::region_of(*access.view, state.executor.id(), task.name());
    if (region.empty() || access.mode == AccessMode::unused) continue;
    add_uses(task, region, access.mode, window_over(state.device, *region.buffer, region.bounds()));
  }
  for (const exec::Use& use : task.uses) state.executor.fix(*use.buffer);
  return batch.add(std::move(task));
}

void check_handover(api::State& state, const char* call, cl_command_queue owner,
                    std::initializer_list<detail::Declared> accesses) {
  check_context(state, call, owner);
  for (const detail::Declared& access : accesses) {
    const exec::BufferRecord& buffer =
        *api::region_of(*access.view, state.executor.id(), call).buffer;
    if (buffer.layout.place == Place::none || state.executor.is_adopted_or_exported(buffer))
      continue;
    api::misuse(call, ": expected adopted or exported memory, got buffer \"", buffer.layout.name,
                '"');
  }
}

}  // namespace

cl_context Runtime::context(std::size_t device) const {
  return device_at(*state_, device, "context").context();
}

cl_device_id Runtime::device(std::size_t index) const {
  return device_at(*state_, index, "device").id;
}

Program Runtime::adopt(cl_program program) {
  check_context(*state_, "adopt", program);
  return Program(
      keep_program(*state_, opencl::take_over(state_->device, state_->cache,
                                              cl::Program(program, /*retainObject=*/true))));
}

Kernel Runtime::adopt(cl_kernel kernel) {
  if (kernel == nullptr) api::misuse("adopt: expected an OpenCL object, got null");
  const auto [program, name] = opencl::origin_of(kernel);
  return adopt(program).kernel(name);
}

Runtime::View Runtime::adopt_memory(std::string_view name, cl_mem memory, std::size_t element_size,
                                    bool is_image) {
  check_context(*state_, "adopt", memory);
  if (is_image) {
    const opencl::ImageShape shape = opencl::shape_of(memory);
    if (shape.dimensions == 0)
      api::misuse("adopt_image \"", name, "\": expected a 2-D or 3-D image");
    api::check_pixel_size(name, shape, element_size);
    return api::view_of(state_->executor.adopt(
        {std::string(name), shape.pixels() * element_size, Place::image, shape},
        opencl::Memory(cl::Memory(memory, /*retainObject=*/true))));
  }
  if (!opencl::is_buffer(memory))
    api::misuse("adopt \"", name, "\": expected a buffer, got an image");
  opencl::Ancestry ancestry = opencl::ancestry_of(memory);
  const View root = api::view_of(state_->executor.adopt({std::string(name), ancestry.root_bytes},
                                                        opencl::Memory(std::move(ancestry.root))));
  // Slices of the owner's sub-buffer then use its own window, and none that cuts across it.
  window_over(state_->device, *root.record, {ancestry.offset, ancestry.offset + ancestry.bytes});
  return detail::slice_of(root, ancestry.offset, ancestry.bytes / element_size * element_size, 1);
}

cl_mem Runtime::export_view(const View& view) {
  const exec::Region region = api::region_of(view, state_->executor.id(), "export_memory");
  const exec::Layout& layout = region.buffer->layout;
  if (layout.place == Place::host) api::refuse_pinned(region, "export_memory");
  if (region.empty() || view.bytes != layout.bytes) {
    api::misuse("export_memory: expected a whole buffer with elements, got ",
                region.empty() ? "none" : "a slice", " of \"", layout.name, '"');
  }
  return state_->executor.export_memory(view.record);
}

void Runtime::submit_acquire(cl_command_queue owner, Declarations accesses) {
  check_handover(*state_, "acquire", owner, accesses);
  opencl::Event marker;
  opencl::Enqueue{.queue = owner, .event = &marker()}.marker();
  api::Batch batch(*state_);
  add_with_uses(*state_, batch, exec::foreign_task("acquire", opencl::share_foreign(marker())),
                accesses)
      .command()
      ->survives = exec::Command::Survives::anything;
  batch.submit();
}

Future<void> Runtime::submit_release(cl_command_queue owner, Declarations accesses) {
  check_handover(*state_, "release", owner, accesses);
  api::Batch batch(*state_);
  // What a failed event does to the owner's queue is undefined. So one task only orders, whatever
  // has happened, and a second one fails if the data is spoiled.
  exec::Task& order = add_with_uses(*state_, batch, exec::marker_task("release"), accesses);
  order.command()->survives = exec::Command::Survives::anything;
  for (exec::Use& use : order.uses) use.ignores_spoilage = true;
  const auto ordered = batch.watch(order);
  exec::Task& verdict = add_with_uses(*state_, batch, exec::marker_task("check release"), accesses);
  for (exec::Use& use : verdict.uses) use.mode = AccessMode::read;
  auto outcome = batch.watch(verdict);
  batch.submit();
  opencl::Event event = ordered->event(context(), /*passes_failure=*/false);
  opencl::Enqueue{owner, {&event(), 1}}.barrier();
  return Future<void>(std::move(outcome));
}

// The wait is the runtime's and not a queue's, as the event may be a user event or another
// context's.
void Runtime::submit_wait_for(cl_event event, Declarations accesses) {
  if (event == nullptr) api::misuse("wait_for: expected an event, got null");
  exec::Task task = exec::foreign_task("wait_for", opencl::share_foreign(event));
  task.command()->kind = exec::Command::Kind::host;
  api::Batch batch(*state_);
  add_with_uses(*state_, batch, std::move(task), accesses);
  batch.submit();
}

cl_event Runtime::submit_event(Declarations accesses) {
  api::Batch batch(*state_);
  auto outcome =
      batch.watch(add_with_uses(*state_, batch, exec::marker_task("event_after"), accesses));
  batch.submit();
  opencl::Event event = outcome->event(context(), /*passes_failure=*/true);
  return std::exchange(event(), nullptr);
}

}  // namespace clweave
