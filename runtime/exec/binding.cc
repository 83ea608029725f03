#include "runtime/exec/binding.h"

namespace clweave::exec {
namespace {

// A kernel cannot tell that pooled storage is longer than its buffer, but a library can.
const opencl::Memory* memory_for(const Use& use, bool must_be_exact) {
  if (use.window.empty() || (use.window == use.contents->all() && !must_be_exact)) {
    return use.contents->memory;
  }
  const std::size_t origin = use.contents->layout.origin;
  return &use.contents->storage->window(use.window.begin - origin, use.window.end - origin);
}

}  // namespace

void acquire_storage(Contents& contents, Sites& sites,
                     const memory::StoragePool::Follows& follows) {
  const Layout& layout = contents.layout;
  if (contents.storage || contents.spread || layout.place == Place::none) return;
  memory::Pools& pools = sites[layout.device].pools;
  if (layout.place == Place::host) {
    contents.storage = pools.host().acquire(layout.bytes, follows);
    contents.host = contents.storage->host.get();
    // An upload may have lent the block to the device.
    contents.storage->memory = {};
  } else {
    contents.storage = pools.acquire(
        layout.bytes, layout.place == Place::image ? &layout.image : nullptr, follows);
    contents.memory = &contents.storage->memory;
  }
}

void bind_storage(Task& task, Sites& sites, const memory::StoragePool::Follows& follows,
                  plan::Demand& demand) {
  for (const Use& use : task.uses) {
    acquire_storage(*use.contents, sites, follows);
    if (use.contents->storage) use.contents->storage->trim_windows();
  }
  const bool is_native = task.command() != nullptr && task.command()->kind == Command::Kind::native;
  for (Use& use : task.uses) use.memory = memory_for(use, is_native);

  for (const Use& use : task.uses) {
    Contents& contents = *use.contents;
    if (contents.is_settled || contents.spread) continue;
    contents.is_settled = !contents.storage;
    if (!contents.storage) continue;
    plan::Frontier& last_use = contents.storage->last_use;
    for (const plan::Stamp earlier : last_use) demand.dependencies.add(earlier);
    // Every later task follows a write of the whole.
    if (use.is_whole() && writes(use.mode)) last_use.clear();
    contents.is_settled = last_use.begin() == last_use.end();
  }
}

graph::AccessMap<TaskId>& windows_of(const Use& use) {
  auto& windows = use.contents->windows;
  if (!windows) windows = std::make_unique<graph::AccessMap<TaskId>>(use.contents->all().end);
  return *windows;
}

}  // namespace clweave::exec
