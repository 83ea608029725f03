#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "runtime/exec/failure.h"
#include "runtime/exec/window_claims.h"
#include "runtime/graph/access_map.h"
#include "runtime/graph/interval_map.h"
#include "runtime/memory/storage.h"
#include "runtime/opencl/image.h"
#include "runtime/plan/stamp.h"

namespace clweave::exec {

/// A task as the hazard analysis knows it.
struct TaskId {
  /// For a task that was held back when submitted. `HeldTasks` knows what has become of it.
  static TaskId held(std::uint64_t number) { return {number, {}}; }
  [[nodiscard]] bool was_held() const { return stamp.sequence == 0; }

  std::uint64_t number;  // In program order, from 1.
  plan::Stamp stamp;
  friend bool operator==(const TaskId&, const TaskId&) = default;
};

enum class Place : std::uint8_t {
  device,
  image,
  host,  // Pinned.
  none,  // A token, or memory that somebody else owns.
};

struct Layout {
  std::string name;
  std::size_t bytes = 0;
  Place place = Place::device;
  opencl::ImageShape image = {};
};

/// One version of a buffer's bytes, and the tasks that use it. Under the executor's lock.
struct Contents : std::enable_shared_from_this<Contents> {
  explicit Contents(Layout layout) : layout(std::move(layout)), accesses(this->layout.bytes) {}

  /// The storage goes to its pool, with the tasks that its next owner must follow.
  ~Contents() {
    if (storage) add_issued_users(storage->last_use);
  }
  Contents(const Contents&) = delete;
  Contents& operator=(const Contents&) = delete;

  [[nodiscard]] graph::ByteRange all() const { return {0, layout.bytes}; }

  /// Adds the tasks on lanes that a write of everything would have to follow.
  void add_issued_users(plan::Frontier& users) const {
    for (const plan::Stamp user : once_held_users) users.add(user);
    accesses.find_hazards(all(), AccessMode::overwrite,
                          [&](const TaskId& user, graph::Hazard /*hazard*/) {
                            if (!user.was_held()) users.add(user.stamp);
                          });
  }

  const Layout layout;
  graph::AccessMap<TaskId> accesses;
  /// The storage's own memory object, once bound. Null on the host.
  const opencl::Memory* memory = nullptr;
  /// Storage is bound, and every later task follows its previous owner.
  bool is_settled = false;
  /// Until its first task, the buffer is zeros in name only.
  bool is_new = true;

  std::shared_ptr<memory::Storage> storage;
  /// Where the bytes are, if on the host.
  std::byte* host = nullptr;
  plan::Frontier once_held_users;
  /// Who has used which sub-buffers. Made at the first use of a part.
  std::unique_ptr<graph::AccessMap<TaskId>> windows;
  /// Made at the first failure.
  std::unique_ptr<graph::IntervalMap<Cause>> spoiled;
  /// Counts these bytes as staged for as long as they live.
  std::shared_ptr<void> ticket;
};

/// What stands behind a `Buffer`, an `Image` or a `Token`.
struct BufferRecord {
  BufferRecord(std::uint64_t runtime_id, const Layout& layout)
      : runtime_id(runtime_id), current(std::make_shared<Contents>(layout)), layout(layout) {}

  const std::uint64_t runtime_id;
  /// The version that the next task gets. Like the spares, under the executor's lock.
  std::shared_ptr<Contents> current;
  const Layout layout;
  /// Earlier versions, oldest first, which renaming takes in turn.
  std::vector<std::shared_ptr<Contents>> spares;
  /// Somebody knows the storage by other means, so it is never swapped.
  bool is_fixed = false;
  mutable WindowClaims windows;
};

}  // namespace clweave::exec
