#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "runtime/exec/failure.h"
#include "runtime/graph/access_map.h"
#include "runtime/graph/interval_map.h"
#include "runtime/memory/storage.h"
#include "runtime/plan/stamp.h"

namespace clweave::exec {

/// A task as the hazard analysis knows it.
struct TaskId {
  std::uint64_t number;  // In program order, from 1.
  plan::Stamp stamp;
  friend bool operator==(const TaskId&, const TaskId&) = default;
};

/// What stands behind a `Buffer`. All but the constants are under the executor's lock.
struct BufferRecord {
  BufferRecord(std::uint64_t runtime_id, std::string name, std::size_t bytes)
      : runtime_id(runtime_id),
        name(std::move(name)),
        bytes(bytes),
        accesses(bytes),
        spoiled(bytes) {}

  /// The storage goes to the pool, with the tasks that a write would have had to follow.
  ~BufferRecord() {
    if (!storage) return;
    accesses.find_hazards(
        {0, bytes}, AccessMode::overwrite,
        [&](const TaskId& user, graph::Hazard /*hazard*/) { storage->last_use.add(user.stamp); });
  }
  BufferRecord(const BufferRecord&) = delete;
  BufferRecord& operator=(const BufferRecord&) = delete;

  const std::uint64_t runtime_id;
  const std::string name;
  const std::size_t bytes;

  graph::AccessMap<TaskId> accesses;
  graph::IntervalMap<Cause> spoiled;
  /// Bound when the first task is issued.
  std::shared_ptr<memory::Storage> storage;
  /// Until its first task, the buffer is zeros in name only.
  bool is_new = true;
  /// A task has been issued on the storage, and so after its previous owner.
  bool is_settled = false;
};

}  // namespace clweave::exec
