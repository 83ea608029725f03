// The tasks that are no launch. Their arguments have been checked.
#pragma once

#include <clweave/access_mode.h>

#include <cstddef>
#include <functional>
#include <span>
#include <string>

#include "runtime/exec/task.h"
#include "runtime/opencl/device.h"

namespace clweave::exec {

/// Rows of bytes in a buffer.
struct Region {
  BufferRecord* buffer = nullptr;
  std::size_t begin = 0;
  std::size_t row_bytes = 0;
  std::size_t rows = 1;
  std::size_t pitch = 0;

  static Region of(BufferRecord& buffer, graph::ByteRange bytes) {
    return {&buffer, bytes.begin, bytes.size()};
  }
  static Region of(BufferRecord& buffer) {
    return {&buffer, buffer.layout.origin, buffer.layout.bytes};
  }

  [[nodiscard]] bool empty() const { return row_bytes == 0 || rows == 0; }
  [[nodiscard]] graph::ByteRange bounds() const {
    return {begin, begin + (rows - 1) * pitch + row_bytes};
  }
  [[nodiscard]] bool is_on_host() const {
    return buffer->layout.place == Place::host || buffer->layout.place == Place::none;
  }
};

/// The smallest window that the driver allows over these bytes of a device buffer. Empty for other
/// places.
graph::ByteRange window_over(const opencl::Device& device, const BufferRecord& buffer,
                             graph::ByteRange bytes);

/// Whether a memory object can cover exactly these bytes of a device buffer.
bool has_exact_window(const opencl::Device& device, const BufferRecord& buffer,
                      graph::ByteRange bytes);

/// Adds a use for each row. The first carries the window.
void add_uses(Task& task, const Region& region, AccessMode mode, graph::ByteRange window = {});

/// Only has to tell light from heavy, so one figure serves for fills and transfers on any device.
plan::Duration time_to_move(std::size_t bytes);

/// Between any two places. The regions have the same shape and share no window.
Task copy_task(const opencl::Device& device, std::string name, const Region& from,
               const Region& to);

/// For a copy or fill whose uses have been given other contents: makes it a command of the host, of
/// the device, or between the two.
void settle_sides(Task& task);

/// Not for images. On a device buffer, the pattern's size is a power of two up to 128.
Task fill_task(const opencl::Device& device, std::string name, const Region& to,
               std::span<const std::byte> pattern);
Task zero_task(BufferRecord& buffer);
void enqueue_zeros(const Use& use, const opencl::Enqueue& enqueue);

/// These two lend a whole buffer to the host, as `mapping`'s memory, and take it back.
Task map_task(BufferRecord& buffer, AccessMode mode, BufferRecord& mapping);
Task unmap_task(BufferRecord& buffer, AccessMode mode, BufferRecord& mapping);

/// The rest have no uses yet.
Task marker_task(std::string name);
/// Ends with a program's own event: as a marker, or on the host if its kind is changed to that.
Task foreign_task(std::string name, const opencl::Event& event);
Task host_task(std::string name, std::function<void(Uses)> call);
/// A host task that only moves bytes.
Task staging_task(std::string name, std::function<void(Uses)> call);

}  // namespace clweave::exec
