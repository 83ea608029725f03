#include "runtime/opencl/memory.h"

#include <atomic>
#include <utility>

namespace clweave::opencl {
namespace {

cl::Buffer allocate(const Device& device, cl_mem_flags flags, std::size_t bytes) {
  return create<cl::Buffer>("clCreateBuffer", clCreateBuffer, device.context(),
                            CL_MEM_READ_WRITE | flags, bytes, nullptr);
}

std::uint64_t next_id() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

}  // namespace

Memory::Memory(const Device& device, std::size_t bytes)
    : handle_(allocate(device, 0, bytes)), id_(next_id()) {}

Memory::Memory(const Device& device, std::size_t bytes, Queue mapper)
    : handle_(allocate(device, CL_MEM_ALLOC_HOST_PTR, bytes)),
      id_(next_id()),
      mapper_(std::move(mapper)),
      host_(static_cast<std::byte*>(
          create<void*>("clEnqueueMapBuffer", clEnqueueMapBuffer, mapper_(), handle_(), CL_TRUE,
                        CL_MAP_WRITE_INVALIDATE_REGION, 0, bytes, 0, nullptr, nullptr))) {}

Memory::~Memory() {
  if (host_ == nullptr) return;
  // On a lost device these fail, and the release is all that is left to do.
  clEnqueueUnmapMemObject(mapper_(), handle_(), host_, 0, nullptr, nullptr);
  clFinish(mapper_());
}

}  // namespace clweave::opencl
