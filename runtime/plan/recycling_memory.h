#pragma once

#include <cstddef>
#include <memory_resource>

namespace clweave::plan {

/// Memory for records that come and go, so that a warm runtime never calls the heap.
class RecyclingMemory {
 public:
  std::pmr::memory_resource* resource() { return &pool_; }

 private:
  // Pages are touched only when used, so room for a full backlog costs nothing.
  static constexpr std::size_t kFirstBlockBytes = std::size_t{4} << 20;

  std::pmr::monotonic_buffer_resource blocks_{kFirstBlockBytes};
  std::pmr::unsynchronized_pool_resource pool_{&blocks_};
};

}  // namespace clweave::plan
