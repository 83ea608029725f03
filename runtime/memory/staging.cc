#include "runtime/memory/staging.h"

namespace clweave::memory {
namespace {

constexpr std::size_t kSharedBlockBytes = std::size_t{1} << 20;
constexpr std::size_t kLargestSharer = kSharedBlockBytes / 4;
constexpr std::size_t kAlignment = 128;  // Of the widest OpenCL type.
constexpr std::size_t kUnusedBytes = std::size_t{1} << 30;

}  // namespace

Staging::Staging(const opencl::Device& device, const StoragePool::Wait& wait)
    : wait_(wait),
      pool_(
          {device.max_buffer_bytes, kUnusedBytes, device.global_bytes},
          [this, &device](std::size_t capacity) {
            if (mapper_() == nullptr) mapper_ = create_queue(device, opencl::QueueKind::in_order);
            return std::make_unique<Storage>(device, capacity, mapper_);
          },
          wait) {}

Staged Staging::acquire(std::size_t bytes, const StoragePool::Follows& is_finished) {
  if (bytes > kLargestSharer) {
    const auto block = acquire_block(bytes, is_finished);
    return {block, {block->memory.host(), bytes}};
  }
  if (!shared_block_ || shared_bytes_used_ + bytes > kSharedBlockBytes) {
    shared_block_.reset();
    shared_block_ = acquire_block(kSharedBlockBytes, is_finished);
    shared_bytes_used_ = 0;
  }
  std::byte* first = shared_block_->memory.host() + shared_bytes_used_;
  shared_bytes_used_ += (bytes + kAlignment - 1) / kAlignment * kAlignment;
  return {shared_block_, {first, bytes}};
}

std::shared_ptr<Storage> Staging::acquire_block(std::size_t bytes,
                                                const StoragePool::Follows& is_finished) {
  auto block = pool_.acquire(bytes, is_finished);
  wait_(block->last_use);
  block->last_use.clear();
  return block;
}

}  // namespace clweave::memory
