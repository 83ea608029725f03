#include "runtime/opencl/queue.h"

namespace clweave::opencl {

Queue create_queue(const Device& device, QueueKind kind) {
  cl_command_queue_properties properties = 0;
  if (kind == QueueKind::out_of_order) properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  if (kind == QueueKind::profiling) properties = CL_QUEUE_PROFILING_ENABLE;
  return create<Queue>("clCreateCommandQueue", clCreateCommandQueue, device.context(), device.id,
                       properties);
}

void flush(const Queue& queue) { check(clFlush(queue()), "clFlush"); }

void Enqueue::marker() const { call("clEnqueueMarkerWithWaitList", clEnqueueMarkerWithWaitList); }

void Enqueue::write(cl_mem to, std::size_t offset, std::span<const std::byte> from) const {
  call("clEnqueueWriteBuffer", clEnqueueWriteBuffer, to, CL_FALSE, offset, from.size(),
       from.data());
}

void Enqueue::read(cl_mem from, std::size_t offset, std::span<std::byte> to) const {
  call("clEnqueueReadBuffer", clEnqueueReadBuffer, from, CL_FALSE, offset, to.size(), to.data());
}

void Enqueue::fill(cl_mem to, std::size_t offset, std::size_t bytes,
                   std::span<const std::byte> pattern) const {
  call("clEnqueueFillBuffer", clEnqueueFillBuffer, to, pattern.data(), pattern.size(), offset,
       bytes);
}

}  // namespace clweave::opencl
