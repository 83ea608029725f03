#include "runtime/opencl/memory.h"

#include <sys/mman.h>

#include <atomic>
#include <utility>

#include "runtime/opencl/queue.h"

namespace clweave::opencl {
namespace {

cl::Memory allocate(const Device& device, cl_mem_flags flags, std::size_t bytes, void* host) {
  return create<cl::Buffer>("clCreateBuffer", clCreateBuffer, device.context(),
                            CL_MEM_READ_WRITE | flags, bytes, host);
}

std::uint64_t next_id() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

std::shared_ptr<std::byte> allocate_pages(std::size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) fail(CL_OUT_OF_HOST_MEMORY, "mmap");
  return {static_cast<std::byte*>(pages), [bytes](std::byte* first) { munmap(first, bytes); }};
}

}  // namespace

Memory::Memory(cl::Memory handle) : handle_(std::move(handle)), id_(next_id()) {}

Memory::Memory(const Device& device, std::size_t bytes)
    : Memory(allocate(device, 0, bytes, nullptr)) {}

Memory::Memory(const Device& device, std::span<std::byte> host)
    : Memory(allocate(device, CL_MEM_USE_HOST_PTR, host.size(), host.data())) {}

Memory Memory::sub_buffer(std::size_t first, std::size_t bytes) const {
  const cl_buffer_region region{first, bytes};
  return Memory(create<cl::Buffer>("clCreateSubBuffer", clCreateSubBuffer, handle_(), 0,
                                   CL_BUFFER_CREATE_TYPE_REGION, &region));
}

std::shared_ptr<std::byte> allocate_for_transfers(const Device& device, std::size_t bytes) {
  // A CPU driver would also do the mapping below on a thread that a kernel may be holding.
  if (device.shares_host_memory) return allocate_pages(bytes);

  const cl::Memory pinned = allocate(device, CL_MEM_ALLOC_HOST_PTR, bytes, nullptr);
  const Queue queue = create_queue(device, QueueKind::in_order);
  void* mapped = create<void*>("clEnqueueMapBuffer", clEnqueueMapBuffer, queue(), pinned(), CL_TRUE,
                               CL_MAP_WRITE_INVALIDATE_REGION, 0, bytes, 0, nullptr, nullptr);
  return {static_cast<std::byte*>(mapped), [pinned, queue](std::byte* first) {
            // On a lost device these fail, and the release is all that is left to do.
            clEnqueueUnmapMemObject(queue(), pinned(), first, 0, nullptr, nullptr);
            clFinish(queue());
          }};
}

Ancestry ancestry_of(cl_mem memory) {
  auto* parent = info<cl_mem>(clGetMemObjectInfo, memory, CL_MEM_ASSOCIATED_MEMOBJECT);
  cl_mem root = parent != nullptr ? parent : memory;
  return {cl::Memory(root, /*retainObject=*/true),
          info<std::size_t>(clGetMemObjectInfo, root, CL_MEM_SIZE),
          info<std::size_t>(clGetMemObjectInfo, memory, CL_MEM_OFFSET),
          info<std::size_t>(clGetMemObjectInfo, memory, CL_MEM_SIZE)};
}

cl_context context_of(cl_mem memory) {
  return info<cl_context>(clGetMemObjectInfo, memory, CL_MEM_CONTEXT);
}

bool is_buffer(cl_mem memory) {
  return info<cl_mem_object_type>(clGetMemObjectInfo, memory, CL_MEM_TYPE) == CL_MEM_OBJECT_BUFFER;
}

}  // namespace clweave::opencl
