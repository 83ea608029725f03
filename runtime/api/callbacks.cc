// Host and native tasks.
#include "runtime/api/callbacks.h"

#include <clweave/runtime.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <vector>

#include "runtime/api/devices.h"
#include "runtime/api/regions.h"
#include "runtime/memory/parallel_copy.h"

namespace clweave {
namespace api {
namespace {

using exec::Command;
using exec::Place;
using exec::Region;
using exec::Task;
using exec::Use;

// A task for a user's function, and which of its uses gives the function each of its parameters.
class CallTask {
 public:
  CallTask(Batch& batch, std::string_view name, Command::Kind kind,
           const std::vector<detail::Declared>& accesses)
      : task({.name = std::string(name), .kind = kind}), batch_(batch) {
    for (const detail::Declared& access : accesses) {
      const std::string where =
          std::string(name) + ", access " + std::to_string(parameters_.size() + 1);
      const Region region = region_of(*access.view, batch.state().executor.id(), where);
      const Place place = region.buffer->layout.place;
      if (kind == Command::Kind::native && place == Place::host) refuse_pinned(region, where);
      const bool is_used = !region.empty() && access.mode != AccessMode::unused;
      parameters_.push_back({is_used && place != Place::none ? task.uses.size() : kNone,
                             is_used ? region.row_bytes : 0});
      if (is_used) add_uses(task, region, access.mode);
    }
  }

  /// The function gets the use at `to` in place of the one at `from`.
  void redirect(std::size_t from, std::size_t to) {
    std::ranges::find(parameters_, from, &Parameter::use)->use = to;
  }

  /// Adds the task to the batch. The uses at `routed` go through copies in `place`.
  std::shared_ptr<exec::Outcome> add(detail::Callback& callback,
                                     const std::vector<std::size_t>& routed, Place place) {
    auto outcome = batch_.watch(task);
    // `Batch` appends the copies' uses in the order of `routed`.
    for (std::size_t i = 0; i < routed.size(); ++i) redirect(routed[i], task.uses.size() + i);
    task.command()->call = [parameters = parameters_, call = std::move(callback.call)](
                               exec::Uses uses, cl_command_queue queue) {
      std::vector<detail::Granted> granted(parameters.size());
      for (std::size_t i = 0; i < parameters.size(); ++i) {
        if (parameters[i].use == kNone) continue;
        const Use& use = uses[parameters[i].use];
        granted[i] = {queue != nullptr ? static_cast<void*>(use.memory->handle()) : use.host(),
                      parameters[i].bytes};
      }
      call(queue, granted);
    };
    callback.call = nullptr;
    batch_.add_with_detour(std::move(task), routed, place);
    return outcome;
  }

  Task task;

 private:
  static constexpr std::size_t kNone = std::numeric_limits<std::size_t>::max();
  struct Parameter {
    std::size_t use;
    std::size_t bytes;
  };

  Batch& batch_;
  std::vector<Parameter> parameters_;
};

// Mapping a part counts as mapping the whole, which would hold up the buffer's other slices.
bool is_worth_mapping(const opencl::Device& device, const Task& task, const Use& use) {
  const exec::Layout& layout = use.buffer->layout;
  return device.shares_host_memory && layout.place == Place::device &&
         use.bytes.size() == layout.bytes && layout.bytes >= memory::kLargeCopyBytes &&
         std::ranges::count(task.uses, use.buffer, &Use::buffer) == 1;
}

}  // namespace

std::shared_ptr<exec::Outcome> add_host(Batch& batch, std::string_view name,
                                        detail::Callback& callback) {
  CallTask call(batch, name, Command::Kind::host, callback.accesses);
  std::vector<std::size_t> copied;
  std::vector<Task> unmaps;
  for (std::size_t index = 0, count = call.task.uses.size(); index < count; ++index) {
    const Use use = call.task.uses[index];
    const exec::Layout& layout = use.buffer->layout;
    if (!batch.state().executor.may_place() &&
        is_worth_mapping(batch.state().device, call.task, use)) {
      exec::BufferRecord& mapping = *batch.temporary("map of " + layout.name, 1, Place::none);
      batch.add(map_task(*use.buffer, use.mode, mapping));
      call.redirect(index, call.task.uses.size());
      add_uses(call.task, Region::of(mapping), AccessMode::read_write);
      unmaps.push_back(unmap_task(*use.buffer, use.mode, mapping));
    } else if (layout.place == Place::device || layout.place == Place::image) {
      copied.push_back(index);
    }
  }
  auto outcome = call.add(callback, copied, Place::host);
  for (Task& unmap : unmaps) batch.add(std::move(unmap));
  return outcome;
}

std::shared_ptr<exec::Outcome> add_native(Batch& batch, std::string_view name,
                                          detail::Callback& callback, std::size_t device) {
  CallTask call(batch, name, Command::Kind::native, callback.accesses);
  pin(batch.state(), call.task, device);
  for (Use& use : call.task.uses) {
    if (use.buffer->layout.place == Place::device) use.window = use.bytes;
  }
  std::vector<std::size_t> unaligned;
  for (std::size_t index = 0; index < call.task.uses.size(); ++index) {
    const Use& use = call.task.uses[index];
    if (use.window.empty() || has_exact_window(batch.state().device, *use.buffer, use.bytes))
      continue;
    check_can_be_copied(call.task, index, name);
    unaligned.push_back(index);
  }
  return call.add(callback, unaligned, Place::device);
}

}  // namespace api

Runtime::Outcome Runtime::submit_host(std::string_view name, detail::Callback& callback) {
  api::Batch batch(*state_);
  auto outcome = add_host(batch, name, callback);
  batch.submit();
  return outcome;
}

Runtime::Outcome Runtime::submit_native(std::size_t device, std::string_view name,
                                        detail::Callback& callback) {
  api::Batch batch(*state_);
  auto outcome = add_native(batch, name, callback, device);
  batch.submit();
  return outcome;
}

}  // namespace clweave
