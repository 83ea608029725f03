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
  /// Under a budget other than 0, blocks have exactly the size that is asked for.
  Pools(const opencl::Device& device, std::size_t budget, StoragePool::Progress progress);
  Pools(const Pools&) = delete;
  Pools& operator=(const Pools&) = delete;

  StoragePool& buffers() { return buffers_; }
  StoragePool& host() { return host_; }
  /// Device memory, for an image if there is a shape. Unused blocks give way to stay in the budget.
  std::shared_ptr<Storage> acquire(std::size_t bytes, const opencl::ImageShape* shape,
                                   const StoragePool::Follows& follows);
  [[nodiscard]] std::size_t peak_bytes() const { return peak_bytes_; }

  /// Whether memory is plentiful enough to spend this much on speed alone.
  [[nodiscard]] bool can_spare(std::size_t bytes) const;
  void release_unused();

 private:
  StoragePool& images(const opencl::ImageShape& shape);
  [[nodiscard]] std::size_t device_bytes() const;
  std::unique_ptr<Storage> allocate_host(std::size_t capacity);
  void release_unused_images();

  const opencl::Device& device_;
  bool is_budgeted_;
  std::size_t most_bytes_;
  std::size_t peak_bytes_ = 0;
  StoragePool::Progress progress_;
  StoragePool buffers_;
  StoragePool host_;
  std::map<opencl::ImageShape, StoragePool> images_;
  std::size_t shapes_before_sweep_ = 0;
  std::shared_ptr<std::byte> slab_;
  std::size_t slab_bytes_used_ = 0;
};

}  // namespace clweave::memory
