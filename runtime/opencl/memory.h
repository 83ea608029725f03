#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/opencl/device.h"
#include "runtime/opencl/driver.h"
#include "runtime/opencl/queue.h"

namespace clweave::opencl {

/// One allocation by the driver. On NVIDIA, destroying it stalls every thread's launches until the
/// running kernels end.
class Memory {
 public:
  /// On the device.
  Memory(const Device& device, std::size_t bytes);
  /// Pinned on the host, where transfers run at full speed. `mapper` must be an idle queue.
  Memory(const Device& device, std::size_t bytes, Queue mapper);
  ~Memory();
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  [[nodiscard]] cl_mem handle() const { return handle_(); }
  /// Unlike a handle, never given to a second allocation. Not zero.
  [[nodiscard]] std::uint64_t id() const { return id_; }
  /// Null unless pinned.
  [[nodiscard]] std::byte* host() const { return host_; }

 private:
  cl::Buffer handle_;
  std::uint64_t id_;
  Queue mapper_;
  std::byte* host_ = nullptr;
};

}  // namespace clweave::opencl
