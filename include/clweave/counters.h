#pragma once

#include <cstdint>

namespace clweave {

/// What a runtime has asked of the driver since it was created.
struct Counters {
  std::uint64_t launches = 0;
  std::uint64_t queues = 0;
  std::uint64_t events = 0;
  /// Entries in event wait lists. On in-order queues, each is a wait for another queue.
  std::uint64_t waits = 0;
  /// Blocks of device memory created, and taken from the pool instead.
  std::uint64_t allocations = 0;
  std::uint64_t pool_hits = 0;
  /// To the device, from it, and within it. Memory that is shared with the host counts alike.
  std::uint64_t bytes_uploaded = 0;
  std::uint64_t bytes_downloaded = 0;
  std::uint64_t bytes_copied = 0;
  /// Of those, the bytes that went from one device to another, and to the host to make room.
  std::uint64_t bytes_migrated = 0;
  std::uint64_t bytes_evicted = 0;
  /// The most memory that any one device has held for buffers and images.
  std::uint64_t peak_bytes = 0;
};

}  // namespace clweave
