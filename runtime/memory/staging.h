#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "runtime/memory/storage_pool.h"
#include "runtime/opencl/device.h"
#include "runtime/opencl/queue.h"

namespace clweave::memory {

/// Pinned host memory for one transfer. Whoever enqueues the transfer adds it to `last_use`.
struct Staged {
  std::shared_ptr<Storage> storage;
  std::span<std::byte> bytes;
};

/// Hands out pinned memory. Pinning takes a millisecond, so small transfers share a block.
class Staging {
 public:
  Staging(const opencl::Device& device, const StoragePool::Wait& wait);

  /// Waits for the device if too much is staged already.
  Staged acquire(std::size_t bytes, const StoragePool::Follows& is_finished);
  void release_unused() { pool_.release_unused(); }

 private:
  std::shared_ptr<Storage> acquire_block(std::size_t bytes,
                                         const StoragePool::Follows& is_finished);

  opencl::Queue mapper_;
  StoragePool::Wait wait_;
  StoragePool pool_;
  std::shared_ptr<Storage> shared_block_;
  std::size_t shared_bytes_used_ = 0;
};

}  // namespace clweave::memory
