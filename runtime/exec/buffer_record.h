#pragma once

#include <atomic>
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
  /// It exceeds the budget, so each window of it gets storage of its own.
  bool is_never_whole = false;
  /// Of a `Copy`: its device, and the number of its first byte.
  plan::DeviceId device = 0;
  std::size_t origin = 0;
};

struct Spread;

/// One version of a buffer's bytes, and the tasks that use it. Under the executor's lock.
struct Contents : std::enable_shared_from_this<Contents> {
  explicit Contents(Layout layout) : layout(std::move(layout)), accesses(all().end) {}

  /// The storage goes to its pool, with the tasks that its next owner must follow.
  ~Contents() {
    if (storage) add_issued_users(storage->last_use);
    if (census) *census -= layout.bytes;
  }
  Contents(const Contents&) = delete;
  Contents& operator=(const Contents&) = delete;

  [[nodiscard]] graph::ByteRange all() const {
    return {layout.origin, layout.origin + layout.bytes};
  }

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
  /// Of a mapping, it is what `mapping` refers to instead.
  std::shared_ptr<void> ticket;
  /// Lives while the storage is lent to the host, or about to be.
  std::weak_ptr<void> mapping;
  /// The bytes of all device buffers, among which these count.
  std::shared_ptr<std::atomic<std::size_t>> census;

  /// If there is one, the bytes are in its copies, and these contents have no storage.
  std::shared_ptr<Spread> spread;
  /// These are the contents of such a copy.
  bool is_copy = false;
  /// The storage is on the first device and stays there.
  bool is_anchored = false;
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
  /// Its memory is adopted or exported.
  std::atomic<bool> is_anchored = false;
  mutable WindowClaims windows;
};

}  // namespace clweave::exec
