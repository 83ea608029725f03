#include "runtime/opencl/queue.h"

namespace clweave::opencl {

Queue create_queue(const Device& device, QueueKind kind, bool profiles) {
  cl_command_queue_properties properties = 0;
  if (kind == QueueKind::out_of_order) properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  if (profiles) properties |= CL_QUEUE_PROFILING_ENABLE;
  return create<Queue>("clCreateCommandQueue", clCreateCommandQueue, device.context(), device.id,
                       properties);
}

void flush(const Queue& queue) { check(clFlush(queue()), "clFlush"); }

void finish(const Queue& queue) { clFinish(queue()); }

cl_context context_of(cl_command_queue queue) {
  return info<cl_context>(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
}

void Enqueue::marker() const {
  if (marker_buffer == nullptr)
    return call("clEnqueueMarkerWithWaitList", clEnqueueMarkerWithWaitList);
  static std::byte ignored;
  call("clEnqueueReadBuffer", clEnqueueReadBuffer, marker_buffer, CL_FALSE, 0, 1, &ignored);
}

void Enqueue::barrier() const {
  call("clEnqueueBarrierWithWaitList", clEnqueueBarrierWithWaitList);
}

std::byte* Enqueue::map(cl_mem memory, std::size_t bytes, AccessMode mode) const {
  cl_map_flags flags = writes(mode) ? CL_MAP_READ | CL_MAP_WRITE : CL_MAP_READ;
  if (mode == AccessMode::overwrite) flags = CL_MAP_WRITE_INVALIDATE_REGION;
  void* mapped = nullptr;
  call("clEnqueueMapBuffer", [&](cl_command_queue queue, auto... waits_and_event) {
    cl_int status = CL_SUCCESS;
    mapped =
        clEnqueueMapBuffer(queue, memory, CL_FALSE, flags, 0, bytes, waits_and_event..., &status);
    return status;
  });
  return static_cast<std::byte*>(mapped);
}

void Enqueue::unmap(cl_mem memory, std::byte* mapped) const {
  call("clEnqueueUnmapMemObject", clEnqueueUnmapMemObject, memory, mapped);
}

void Enqueue::fill(cl_mem to, std::size_t offset, std::size_t bytes,
                   std::span<const std::byte> pattern) const {
  call("clEnqueueFillBuffer", clEnqueueFillBuffer, to, pattern.data(), pattern.size(), offset,
       bytes);
}

}  // namespace clweave::opencl
