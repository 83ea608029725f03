#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <utility>

#include "runtime/opencl/memory.h"
#include "runtime/plan/stamp.h"

namespace clweave::memory {

/// A block on the device or the host that serves one buffer after another.
struct Storage {
  static constexpr std::size_t kMostWindows = std::size_t{1} << 15;

  Storage(std::size_t capacity, opencl::Memory memory, std::shared_ptr<std::byte> host = nullptr)
      : capacity(capacity), host(std::move(host)), memory(std::move(memory)) {}

  /// The sub-buffer over these bytes. The reference lasts until `trim_windows`.
  const opencl::Memory& window(std::size_t begin, std::size_t end) {
    if (begin == 0 && end == capacity) return memory;
    opencl::Memory& kept = windows[{begin, end}];
    if (kept.handle() == nullptr) kept = memory.sub_buffer(begin, end - begin);
    return kept;
  }

  /// A sliding slice would otherwise collect sub-buffers without end.
  void trim_windows() {
    if (windows.size() > kMostWindows) windows.clear();
  }

  std::size_t capacity;
  std::shared_ptr<std::byte> host;
  opencl::Memory memory;
  std::map<std::pair<std::size_t, std::size_t>, opencl::Memory> windows;
  /// The previous owner's last tasks, which the next one must follow and then clears.
  plan::Frontier last_use;
};

}  // namespace clweave::memory
