#include "runtime/memory/storage_pool.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace clweave::memory {
namespace {

constexpr std::size_t kSmallestBlock = 256;
// Eight sizes between powers of two waste at most an eighth of a block.
constexpr std::size_t kSizesPerDoubling = 8;
// A shelf of busy blocks is also full at this many bytes in three or more.
constexpr std::size_t kShelfBytes = std::size_t{256} << 20;
constexpr std::size_t kFewestShelfBlocks = 3;
constexpr std::size_t kMostProbes = 32;

// Looks at the oldest blocks and the newest, which a loop has just dropped on the same lane.
template <class Shelf, class IsFree>
bool bring_free_block_to_front(Shelf& shelf, IsFree is_free) {
  if (shelf.empty()) return false;
  if (is_free(shelf.back())) {
    auto newest = std::move(shelf.back());
    shelf.pop_back();
    shelf.push_front(std::move(newest));
    return true;
  }
  const auto last = shelf.begin() + std::min(shelf.size(), kMostProbes);
  const auto block = std::find_if(shelf.begin(), last, is_free);
  if (block != last) std::rotate(shelf.begin(), block, block + 1);
  return block != last;
}

}  // namespace

StoragePool::StoragePool(Limits limits, Allocate allocate, Progress progress)
    : limits_(limits), allocate_(std::move(allocate)), progress_(std::move(progress)) {}

std::shared_ptr<Storage> StoragePool::acquire(std::size_t bytes, const Follows& follows) {
  shelve_dropped();
  const std::size_t capacity = capacity_for(bytes);
  const auto has_room = [&] {
    return unused_bytes_ <= limits_.unused_bytes && total_bytes_ + capacity <= limits_.total_bytes;
  };

  Shelf& shelf = shelves_[capacity];
  const std::size_t full =
      std::clamp(kShelfBytes / capacity, kFewestShelfBlocks, limits_.shelf_blocks);
  // A block's sub-buffers must be gone before the next owner's may overlap them.
  const auto is_free = [&](const std::unique_ptr<Storage>& block) {
    return block->windows.empty() ? std::ranges::all_of(block->last_use, std::cref(follows))
                                  : progress_.are_finished(block->last_use);
  };
  if (bring_free_block_to_front(shelf, is_free) || shelf.size() >= full ||
      (!shelf.empty() && !has_room())) {
    ++hits_;
    auto block = take_front(shelf);
    if (!block->windows.empty()) progress_.wait_for(block->last_use);
    block->windows.clear();
    return dropped_.share(std::move(block));
  }

  release_until(has_room);
  auto storage = allocate_(capacity);
  ++allocations_;
  total_bytes_ += capacity;
  return dropped_.share(std::move(storage));
}

void StoragePool::release_unused() {
  shelve_dropped();
  release_until([] { return false; });
}

std::size_t StoragePool::capacity_for(std::size_t bytes) const {
  const std::size_t step = std::max(std::bit_floor(bytes) / kSizesPerDoubling, kSmallestBlock);
  const std::size_t rounded = std::max((bytes + step - 1) / step * step, kSmallestBlock);
  return std::max(bytes, std::min(rounded, limits_.block_bytes));
}

void StoragePool::shelve_dropped() {
  while (auto storage = dropped_.take()) {
    unused_bytes_ += storage->capacity;
    shelves_[storage->capacity].push_back(std::move(storage));
  }
}

std::unique_ptr<Storage> StoragePool::take_front(Shelf& shelf) {
  std::unique_ptr<Storage> storage = std::move(shelf.front());
  shelf.pop_front();
  unused_bytes_ -= storage->capacity;
  return storage;
}

template <class IsEnough>
void StoragePool::release_until(IsEnough is_enough) {
  for (auto& [capacity, shelf] : shelves_) {
    while (!shelf.empty()) {
      if (is_enough()) return;
      progress_.wait_for(shelf.front()->last_use);
      take_front(shelf);
      total_bytes_ -= capacity;
    }
  }
}

}  // namespace clweave::memory
