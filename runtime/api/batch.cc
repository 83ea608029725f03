#include "runtime/api/batch.h"

#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "runtime/api/misuse.h"

namespace clweave::api {
namespace {

using exec::Region;
using exec::Use;

// The bytes of the use together with all that overlap it, directly or through others.
graph::ByteRange cluster_of(const Use& use, const std::vector<Use>& all) {
  graph::ByteRange cluster = use.bytes;
  for (graph::ByteRange before; before != cluster;) {
    before = cluster;
    for (const Use& other : all) {
      if (other.buffer == use.buffer && other.bytes.overlaps(cluster)) {
        cluster = cluster.hull(other.bytes);
      }
    }
  }
  return cluster;
}

}  // namespace

const std::shared_ptr<exec::BufferRecord>& Batch::temporary(const std::string& name,
                                                            std::size_t bytes, exec::Place place) {
  return temporaries_.emplace_back(state_.executor.create_temporary({name, bytes, place}));
}

Region Batch::borrow(const std::string& name, std::span<const std::byte> memory) {
  exec::BufferRecord& record = *temporary(name, memory.size(), exec::Place::none);
  record.current->host = const_cast<std::byte*>(memory.data());  // A source is only read.
  return Region::of(record);
}

exec::Task& Batch::add(exec::Task&& task) { return tasks_.emplace_back(std::move(task)); }

exec::Task& Batch::copy(std::string name, const Region& from, const Region& to) {
  return add(exec::copy_task(state_.device, std::move(name), from, to));
}

void Batch::add_with_detour(exec::Task&& task, std::span<const std::size_t> routed,
                            exec::Place place) {
  const bool is_on_host = place == exec::Place::host;
  std::vector<Use> originals;
  for (const std::size_t index : routed) originals.push_back(task.uses[index]);
  std::vector<std::tuple<Region, Region, AccessMode>> routes;  // The original, then its copy.
  std::map<std::tuple<exec::BufferRecord*, std::size_t, std::size_t>, exec::BufferRecord*> copies;
  for (const Use& use : originals) {
    const graph::ByteRange cluster = is_on_host ? cluster_of(use, originals) : use.bytes;
    exec::BufferRecord*& copy = copies[{use.buffer, cluster.begin, cluster.end}];
    if (copy == nullptr) {
      copy = temporary("copy of " + use.buffer->layout.name, cluster.size(), place).get();
    }
    routes.emplace_back(Region::of(*use.buffer, use.bytes),
                        Region{copy, use.bytes.begin - cluster.begin, use.bytes.size()}, use.mode);
  }

  for (std::size_t i = 0; i < routes.size(); ++i) {
    const auto& [original, copy, mode] = routes[i];
    const std::string& name = original.buffer->layout.name;
    if (mode != AccessMode::overwrite) {
      // Whether spoiled bytes stop the task is for its own uses to say.
      this->copy((is_on_host ? "download " : "align ") + name, original, copy)
          .uses[0]
          .ignores_spoilage = true;
    }
    task.uses[routed[i]].window = {};
    task.uses[routed[i]].is_declared_only = true;
    add_uses(task, copy, mode == AccessMode::write ? AccessMode::read_write : mode,
             window_over(state_.device, *copy.buffer, copy.bounds()));
  }
  add(std::move(task));
  for (const auto& [original, copy, mode] : routes) {
    if (!writes(mode)) continue;
    exec::Task& back = this->copy(
        (is_on_host ? "upload " : "restore ") + original.buffer->layout.name, copy, original);
    back.uses[1].mode = AccessMode::write;
    back.command()->survives = exec::Command::Survives::cancelling;
  }
}

std::shared_ptr<exec::Outcome> Batch::watch(exec::Task& task) const {
  return task.command()->outcome = std::make_shared<exec::Outcome>(state_.executor.id());
}

void check_can_be_copied(const exec::Task& task, std::size_t use, std::string_view name) {
  const Use& copied = task.uses[use];
  bool shares_copy = false;
  for (const Use& other : task.uses) {
    // A use with no window is a further row of the one before.
    if (!other.window.empty())
      shares_copy = other.bytes == copied.bytes && other.window == copied.window;
    if (shares_copy || other.buffer != copied.buffer || !other.bytes.overlaps(copied.bytes) ||
        !(writes(other.mode) || writes(copied.mode))) {
      continue;
    }
    misuse(name, ": two overlapping slices of buffer \"", copied.buffer->layout.name,
           "\", one written, cannot alias here, as this task gets a copy of one; pass one slice "
           "and an offset");
  }
}

std::shared_ptr<exec::Outcome> finished_outcome(const State& state) {
  auto outcome = std::make_shared<exec::Outcome>(state.executor.id());
  outcome->finish(nullptr);
  return outcome;
}

}  // namespace clweave::api
