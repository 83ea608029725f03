#pragma once

#include <cstddef>
#include <map>
#include <memory>

#include "runtime/memory/storage_pool.h"
#include "runtime/opencl/device.h"
#include "runtime/opencl/image.h"

namespace clweave::memory {

/// A device's pools: one for buffers, one for host memory, and one for each shape of image.
class Pools {
 public:
  Pools(const opencl::Device& device, StoragePool::Progress progress);
  Pools(const Pools&) = delete;
  Pools& operator=(const Pools&) = delete;

  StoragePool& buffers() { return buffers_; }
  StoragePool& host() { return host_; }
  StoragePool& images(const opencl::ImageShape& shape);

  /// Whether memory is plentiful enough to spend this much on speed alone.
  [[nodiscard]] bool can_spare(std::size_t bytes) const;
  void release_unused();

 private:
  std::unique_ptr<Storage> allocate_host(std::size_t capacity);
  void release_unused_images();

  const opencl::Device& device_;
  StoragePool::Progress progress_;
  StoragePool buffers_;
  StoragePool host_;
  std::map<opencl::ImageShape, StoragePool> images_;
  std::size_t shapes_before_sweep_ = 0;
  std::shared_ptr<std::byte> slab_;
  std::size_t slab_bytes_used_ = 0;
};

}  // namespace clweave::memory
