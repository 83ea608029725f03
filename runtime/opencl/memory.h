#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "runtime/opencl/device.h"
#include "runtime/opencl/driver.h"

namespace clweave::opencl {

/// A buffer, sub-buffer or image. On NVIDIA, releasing one that is no sub-buffer stalls every
/// thread's launches until the running kernels end.
class Memory {
 public:
  Memory() = default;
  explicit Memory(cl::Memory handle);
  Memory(const Device& device, std::size_t bytes);
  /// Over host memory, which a device that shares it uses in place.
  Memory(const Device& device, std::span<std::byte> host);

  /// `first` is a multiple of the device's alignment.
  [[nodiscard]] Memory sub_buffer(std::size_t first, std::size_t bytes) const;

  [[nodiscard]] cl_mem handle() const { return handle_(); }
  /// Unlike a handle, never given to a second object. Zero for none.
  [[nodiscard]] std::uint64_t id() const { return id_; }

 private:
  cl::Memory handle_;
  std::uint64_t id_ = 0;
};

/// Host memory that transfers reach at full speed: pinned, unless the device shares it anyway.
std::shared_ptr<std::byte> allocate_for_transfers(const Device& device, std::size_t bytes);

/// Where a program's own buffer lies. Sub-buffers do not nest, so slices start from the root.
struct Ancestry {
  cl::Memory root;
  std::size_t root_bytes;
  std::size_t offset;
  std::size_t bytes;
};

Ancestry ancestry_of(cl_mem memory);
cl_context context_of(cl_mem memory);
bool is_buffer(cl_mem memory);

}  // namespace clweave::opencl
