#pragma once

#include <clweave/access_mode.h>
#include <clweave/range.h>

#include <cstddef>
#include <span>

#include "runtime/opencl/device.h"
#include "runtime/opencl/driver.h"
#include "runtime/opencl/event.h"

namespace clweave::opencl {

enum class QueueKind { in_order, out_of_order };

using Queue = cl::CommandQueue;

Queue create_queue(const Device& device, QueueKind kind, bool profiles = false);
void flush(const Queue& queue);
/// A failure shows in the commands' events.
void finish(const Queue& queue);
cl_context context_of(cl_command_queue queue);

/// Where one command goes. Each of the calls enqueues without blocking, or throws.
struct Enqueue {
  cl_command_queue queue = nullptr;
  std::span<const cl_event> after = {};
  /// Receives the command's event, if one is wanted.
  cl_event* event = nullptr;
  /// On an out-of-order queue a marker may wait for all earlier commands, and on PoCL always does.
  /// Given this buffer, which nothing writes, `marker` reads a byte of it instead.
  cl_mem marker_buffer = nullptr;

  void marker() const;
  void kernel(cl_kernel kernel, const detail::Grid& grid) const {
    const auto values = [](const detail::Extent& extent) {
      return extent.dimensions == 0 ? nullptr : extent.values.data();
    };
    call("clEnqueueNDRangeKernel", clEnqueueNDRangeKernel, kernel, grid.global.dimensions,
         values(grid.offset), grid.global.values.data(), values(grid.local));
  }
  /// Also holds back later commands on an out-of-order queue.
  void barrier() const;
  /// Returns where the whole buffer will be on the host.
  std::byte* map(cl_mem memory, std::size_t bytes, AccessMode mode) const;
  void unmap(cl_mem memory, std::byte* mapped) const;
  void fill(cl_mem to, std::size_t offset, std::size_t bytes,
            std::span<const std::byte> pattern) const;

  /// Any `clEnqueue...` function, given its arguments between the queue and the wait list.
  template <class Call, class... Arguments>
  void call(const char* name, Call call, Arguments... arguments) const {
    check(call(queue, arguments..., static_cast<cl_uint>(after.size()),
               after.empty() ? nullptr : after.data(), event),
          name);
  }
};

}  // namespace clweave::opencl
