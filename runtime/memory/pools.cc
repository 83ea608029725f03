#include "runtime/memory/pools.h"

#include <utility>

namespace clweave::memory {
namespace {

// Pinning takes a millisecond however little is pinned, so small blocks are cut from a slab.
constexpr std::size_t kSlabBytes = std::size_t{1} << 20;
constexpr std::size_t kUnusedHostBytes = std::size_t{1} << 30;
// An upload that finds its shelf full waits on the host, so that shelf holds a full backlog.
constexpr std::size_t kHostShelfBlocks = 8192;
constexpr std::size_t kDeviceShelfBlocks = 256;
constexpr std::size_t kNewShapesPerSweep = 64;
constexpr std::size_t kNoLimit = ~std::size_t{0};

StoragePool::Limits device_limits(const opencl::Device& device, std::size_t block_bytes) {
  return {block_bytes, kDeviceShelfBlocks, device.global_bytes / 8, device.global_bytes / 4 * 3};
}

}  // namespace

Pools::Pools(const opencl::Device& device, StoragePool::Progress progress)
    : device_(device),
      progress_(std::move(progress)),
      buffers_(
          device_limits(device, device.max_buffer_bytes),
          [&device](std::size_t capacity) {
            return std::make_unique<Storage>(capacity, opencl::Memory(device, capacity));
          },
          progress_),
      host_(
          {device.max_buffer_bytes, kHostShelfBlocks, kUnusedHostBytes, kNoLimit},
          [this](std::size_t capacity) { return allocate_host(capacity); }, progress_) {}

std::unique_ptr<Storage> Pools::allocate_host(std::size_t capacity) {
  if (capacity >= kSlabBytes / 4) {
    return std::make_unique<Storage>(capacity, opencl::Memory(),
                                     opencl::allocate_for_transfers(device_, capacity));
  }
  if (!slab_ || slab_bytes_used_ + capacity > kSlabBytes) {
    slab_ = opencl::allocate_for_transfers(device_, kSlabBytes);
    slab_bytes_used_ = 0;
  }
  std::byte* first = slab_.get() + std::exchange(slab_bytes_used_, slab_bytes_used_ + capacity);
  return std::make_unique<Storage>(capacity, opencl::Memory(),
                                   std::shared_ptr<std::byte>(slab_, first));
}

StoragePool& Pools::images(const opencl::ImageShape& shape) {
  if (const auto found = images_.find(shape); found != images_.end()) return found->second;
  // A folder of photos may bring a new shape with every file.
  if (images_.size() >= shapes_before_sweep_ + kNewShapesPerSweep ||
      !can_spare(shape.pixels() * pixel_bytes(shape))) {
    release_unused_images();
  }
  const auto allocate = [this, shape](std::size_t capacity) {
    return std::make_unique<Storage>(capacity, opencl::create_image(device_, shape));
  };
  return images_.try_emplace(shape, device_limits(device_, 0), allocate, progress_).first->second;
}

bool Pools::can_spare(std::size_t bytes) const {
  bytes += buffers_.total_bytes();
  for (const auto& [shape, pool] : images_) bytes += pool.total_bytes();
  return bytes <= device_.global_bytes / 4;
}

void Pools::release_unused() {
  buffers_.release_unused();
  host_.release_unused();
  release_unused_images();
}

void Pools::release_unused_images() {
  for (auto& [shape, pool] : images_) pool.release_unused();
  std::erase_if(images_, [](const auto& entry) { return entry.second.total_bytes() == 0; });
  shapes_before_sweep_ = images_.size();
}

}  // namespace clweave::memory
