#include "runtime/memory/storage_pool.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace clweave::memory {
namespace {

constexpr std::size_t kSmallestBlock = 256;
// Eight sizes between powers of two waste at most an eighth of a block.
constexpr std::size_t kSizesPerDoubling = 8;
// A shelf of busy blocks is full at this many, or at this many bytes in three or more.
constexpr std::size_t kShelfBlocks = 256;
constexpr std::size_t kShelfBytes = std::size_t{256} << 20;
constexpr std::size_t kFewestShelfBlocks = 3;

bool is_full(std::size_t blocks, std::size_t capacity) {
  return blocks >= std::clamp(kShelfBytes / capacity, kFewestShelfBlocks, kShelfBlocks);
}

}  // namespace

StoragePool::StoragePool(Limits limits, Allocate allocate, Wait wait)
    : limits_(limits), allocate_(std::move(allocate)), wait_(std::move(wait)) {}

std::shared_ptr<Storage> StoragePool::acquire(std::size_t bytes, const Follows& follows) {
  shelve_dropped();
  const std::size_t capacity = capacity_for(bytes);
  const auto has_room = [&] {
    return unused_bytes_ <= limits_.unused_bytes && total_bytes_ + capacity <= limits_.total_bytes;
  };

  Shelf& shelf = shelves_[capacity];
  auto block = std::ranges::find_if(shelf, [&](const std::unique_ptr<Storage>& storage) {
    return std::all_of(storage->last_use.begin(), storage->last_use.end(), std::cref(follows));
  });
  if (block == shelf.end() && (is_full(shelf.size(), capacity) || !has_room())) {
    block = shelf.begin();
  }
  if (block != shelf.end()) {
    ++hits_;
    return dropped_.share(take(shelf, block));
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

std::unique_ptr<Storage> StoragePool::take(Shelf& shelf, const Shelf::iterator& block) {
  std::unique_ptr<Storage> storage = std::move(*block);
  shelf.erase(block);
  unused_bytes_ -= storage->capacity;
  return storage;
}

template <class IsEnough>
void StoragePool::release_until(IsEnough is_enough) {
  for (auto& [capacity, shelf] : shelves_) {
    while (!shelf.empty()) {
      if (is_enough()) return;
      wait_(shelf.front()->last_use);
      take(shelf, shelf.begin());
      total_bytes_ -= capacity;
    }
  }
}

}  // namespace clweave::memory
