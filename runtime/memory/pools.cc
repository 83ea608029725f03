#include "runtime/memory/pools.h"

#include <algorithm>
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
  return {block_bytes, kDeviceShelfBlocks, device.global_bytes / 8, kNoLimit};
}

}  // namespace

Pools::Pools(const opencl::Device& device, std::size_t budget, StoragePool::Progress progress)
    : device_(device),
      is_budgeted_(budget != 0),
      most_bytes_(budget != 0 ? budget : device.global_bytes / 4 * 3),
      progress_(std::move(progress)),
      buffers_(
          device_limits(device, budget != 0 ? 0 : device.max_buffer_bytes),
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

std::shared_ptr<Storage> Pools::acquire(std::size_t bytes, const opencl::ImageShape* shape,
                                        const StoragePool::Follows& follows) {
  StoragePool& own = shape != nullptr ? images(*shape) : buffers_;
  if (device_bytes() + bytes > most_bytes_) {
    if (&own != &buffers_) buffers_.release_unused();
    for (auto& [other_shape, pool] : images_) {
      if (&own != &pool) pool.release_unused();
    }
  }
  own.limit_total(most_bytes_ - std::min(most_bytes_, device_bytes() - own.total_bytes()));
  auto storage = own.acquire(bytes, follows);
  peak_bytes_ = std::max(peak_bytes_, device_bytes());
  return storage;
}

std::size_t Pools::device_bytes() const {
  std::size_t bytes = buffers_.total_bytes();
  for (const auto& [shape, pool] : images_) bytes += pool.total_bytes();
  return bytes;
}

bool Pools::can_spare(std::size_t bytes) const {
  return bytes + device_bytes() <= (is_budgeted_ ? most_bytes_ : device_.global_bytes) / 4;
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
