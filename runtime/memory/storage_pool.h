#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "runtime/memory/drop_box.h"
#include "runtime/memory/storage.h"

namespace clweave::memory {

/// Keeps dropped storage for reuse, as allocating is slow and releasing stalls the driver. Storage
/// may be dropped on any thread; everything else needs the owner's lock.
class StoragePool {
 public:
  struct Limits {
    std::size_t block_bytes;
    /// With this many busy blocks of one size, the oldest is handed out again.
    std::size_t shelf_blocks;
    /// Past either of these, unused blocks are released even if that means a wait.
    std::size_t unused_bytes;
    std::size_t total_bytes;
  };
  using Allocate = std::function<std::unique_ptr<Storage>(std::size_t capacity)>;
  struct Progress {
    std::function<bool(const plan::Frontier&)> are_finished;
    std::function<void(const plan::Frontier&)> wait_for;
  };
  /// Whether the new user follows this task anyway.
  using Follows = std::function<bool(plan::Stamp)>;

  StoragePool(Limits limits, Allocate allocate, Progress progress);

  /// A block of at least `bytes`. The caller must follow its `last_use`. That costs nothing, unless
  /// so many blocks of this size are busy that another would only let the host run further ahead.
  std::shared_ptr<Storage> acquire(std::size_t bytes, const Follows& follows);

  /// Releases every unused block. For an idle device.
  void release_unused();

  void limit_total(std::size_t bytes) { limits_.total_bytes = bytes; }
  [[nodiscard]] std::size_t capacity_for(std::size_t bytes) const;
  [[nodiscard]] std::size_t total_bytes() const { return total_bytes_; }
  [[nodiscard]] std::uint64_t allocations() const { return allocations_; }
  [[nodiscard]] std::uint64_t hits() const { return hits_; }

 private:
  using Shelf = std::deque<std::unique_ptr<Storage>>;  // Oldest first.

  void shelve_dropped();
  std::unique_ptr<Storage> take_front(Shelf& shelf);
  /// Releases unused blocks, largest first, until `is_enough()`.
  template <class IsEnough>
  void release_until(IsEnough is_enough);

  Limits limits_;
  Allocate allocate_;
  Progress progress_;
  DropBox<Storage> dropped_;
  std::map<std::size_t, Shelf, std::greater<>> shelves_;  // By capacity.
  std::size_t unused_bytes_ = 0;
  std::size_t total_bytes_ = 0;
  std::uint64_t allocations_ = 0;
  std::uint64_t hits_ = 0;
};

}  // namespace clweave::memory
