#pragma once

#include <cstddef>

#include "runtime/opencl/memory.h"
#include "runtime/plan/stamp.h"

namespace clweave::memory {

/// A block that serves one buffer after another.
struct Storage {
  template <class... Arguments>
  Storage(const opencl::Device& device, std::size_t capacity, const Arguments&... arguments)
      : memory(device, capacity, arguments...), capacity(capacity) {}

  opencl::Memory memory;
  std::size_t capacity;
  /// The previous owner's last tasks, which the next one must follow and then clears.
  plan::Frontier last_use;
};

}  // namespace clweave::memory
