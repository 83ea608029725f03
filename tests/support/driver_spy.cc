#include "tests/support/driver_spy.h"

#include <dlfcn.h>

#include <array>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <string_view>
#include <vector>

#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

namespace clweave::test {
namespace {

struct Unflushed {
  std::size_t kernels = 0;
  std::set<cl_event> events;
};

struct State {
  std::mutex mutex;
  std::atomic<DriverSpy*> spy = nullptr;
  std::vector<cl_event> gates;
  bool gate_is_open = false;
  std::pair<cl_event, cl_int> failed;
  std::map<cl_command_queue, Unflushed> unflushed;
};

State& state() {
  static State instance;
  return instance;
}

void count(std::atomic<int> DriverSpy::*counter, int change) {
  if (DriverSpy* spy = state().spy) spy->*counter += change;
}

cl_int take(std::atomic<cl_int> DriverSpy::*error) {
  DriverSpy* spy = state().spy;
  return spy != nullptr ? (spy->*error).exchange(CL_SUCCESS) : CL_SUCCESS;
}

bool is_set(std::atomic<bool> DriverSpy::*flag) {
  DriverSpy* spy = state().spy;
  return spy != nullptr && spy->*flag;
}

// Runs an enqueue, and notes its waits and its event.
template <class Call, class... Arguments>
cl_int observe(Call call, cl_command_queue queue, cl_uint wait_count, const cl_event* waits,
               cl_event* event, Arguments... arguments) {
  const cl_int status = call(queue, arguments..., wait_count, waits, event);
  if (state().spy == nullptr || status != CL_SUCCESS) return status;
  const std::scoped_lock lock(state().mutex);
  for (cl_uint i = 0; i < wait_count; ++i) {
    for (const auto& [other, unflushed] : state().unflushed) {
      if (other != queue && unflushed.events.contains(waits[i])) {
        count(&DriverSpy::waits_for_unflushed_queues, 1);
      }
    }
  }
  if (event != nullptr) {
    state().unflushed[queue].events.insert(*event);
    if (state().failed.first == *event) state().failed = {};  // The address is in new use.
    count(&DriverSpy::live_events, 1);
  }
  return status;
}

void add_gate(cl_kernel kernel, std::vector<cl_event>& waits) {
  std::array<char, 256> name{};
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
  const std::scoped_lock lock(state().mutex);
  if (state().gate_is_open || !std::string_view(name.data()).starts_with("gated")) return;
  cl_context context = nullptr;
  clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof(cl_context), &context, nullptr);
  waits.push_back(state().gates.emplace_back(REAL(clCreateUserEvent)(context, nullptr)));
}

}  // namespace

DriverSpy::DriverSpy() {
  const std::scoped_lock lock(state().mutex);
  state().gate_is_open = false;
  state().unflushed.clear();
  state().spy = this;
}

DriverSpy::~DriverSpy() {
  open_gate();
  const std::scoped_lock lock(state().mutex);
  state().failed = {};
  state().spy = nullptr;
}

void DriverSpy::open_gate() {
  std::unique_lock lock(state().mutex);
  state().gate_is_open = true;
  const std::vector<cl_event> gates = std::move(state().gates);
  lock.unlock();
  for (cl_event gate : gates) {
    clSetUserEventStatus(gate, CL_COMPLETE);
    REAL(clReleaseEvent)(gate);
  }
}

std::size_t DriverSpy::unflushed_kernels() {
  const std::scoped_lock lock(state().mutex);
  std::size_t kernels = 0;
  for (const auto& [queue, unflushed] : state().unflushed) kernels += unflushed.kernels;
  return kernels;
}

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint wait_count, const cl_event* waits, cl_event* event) {
  if (const cl_int error = take(&DriverSpy::next_launch_error)) return error;
  std::vector<cl_event> all(waits, waits + wait_count);
  if (state().spy != nullptr) add_gate(kernel, all);
  count(&DriverSpy::waits, static_cast<int>(wait_count));
  count(&DriverSpy::kernel_events, event != nullptr ? 1 : 0);
  const cl_int status =
      observe(REAL(clEnqueueNDRangeKernel), queue, all.size(), all.empty() ? nullptr : all.data(),
              event, kernel, dimensions, offset, global, local);
  const std::scoped_lock lock(state().mutex);
  ++state().unflushed[queue].kernels;
  return status;
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint wait_count,
                                   const cl_event* waits, cl_event* event) {
  count(&DriverSpy::marker_events, event != nullptr ? 1 : 0);
  return observe(REAL(clEnqueueMarkerWithWaitList), queue, wait_count, waits, event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocks, size_t offset,
                           size_t bytes, void* to, cl_uint wait_count, const cl_event* waits,
                           cl_event* event) {
  return observe(REAL(clEnqueueReadBuffer), queue, wait_count, waits, event, memory, blocks, offset,
                 bytes, to);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocks, size_t offset,
                            size_t bytes, const void* from, cl_uint wait_count,
                            const cl_event* waits, cl_event* event) {
  return observe(REAL(clEnqueueWriteBuffer), queue, wait_count, waits, event, memory, blocks,
                 offset, bytes, from);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem memory, const void* pattern, size_t width,
                           size_t offset, size_t bytes, cl_uint wait_count, const cl_event* waits,
                           cl_event* event) {
  return observe(REAL(clEnqueueFillBuffer), queue, wait_count, waits, event, memory, pattern, width,
                 offset, bytes);
}

cl_int clFlush(cl_command_queue queue) {
  if (const cl_int error = take(&DriverSpy::next_flush_error)) return error;
  const std::scoped_lock lock(state().mutex);
  state().unflushed.erase(queue);
  return REAL(clFlush)(queue);
}

cl_int clGetEventInfo(cl_event event, cl_event_info what, size_t size, void* value, size_t* used) {
  const cl_int result = REAL(clGetEventInfo)(event, what, size, value, used);
  if (what == CL_EVENT_COMMAND_EXECUTION_STATUS && *static_cast<cl_int*>(value) == CL_COMPLETE) {
    const std::scoped_lock lock(state().mutex);
    if (const cl_int error = take(&DriverSpy::next_status_error)) state().failed = {event, error};
    if (state().failed.first == event) *static_cast<cl_int*>(value) = state().failed.second;
  }
  return result;
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info what, size_t size, void* value,
                               size_t* used) {
  if (is_set(&DriverSpy::lacks_profiling_info)) return CL_PROFILING_INFO_NOT_AVAILABLE;
  return REAL(clGetEventProfilingInfo)(event, what, size, value, used);
}

cl_event clCreateUserEvent(cl_context context, cl_int* status) {
  count(&DriverSpy::live_events, 1);
  return REAL(clCreateUserEvent)(context, status);
}

cl_int clRetainEvent(cl_event event) {
  count(&DriverSpy::live_events, 1);
  return REAL(clRetainEvent)(event);
}

cl_int clReleaseEvent(cl_event event) {
  count(&DriverSpy::live_events, -1);
  if (state().spy != nullptr) {
    const std::scoped_lock lock(state().mutex);
    for (auto& [queue, unflushed] : state().unflushed) unflushed.events.erase(event);
  }
  return REAL(clReleaseEvent)(event);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host,
                      cl_int* status) {
  count(&DriverSpy::live_buffers, 1);
  return REAL(clCreateBuffer)(context, flags, bytes, host, status);
}

cl_mem clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                         const void* region, cl_int* status) {
  count(&DriverSpy::live_buffers, 1);
  return REAL(clCreateSubBuffer)(parent, flags, type, region, status);
}

cl_int clRetainMemObject(cl_mem memory) {
  count(&DriverSpy::live_buffers, 1);
  return REAL(clRetainMemObject)(memory);
}

cl_int clReleaseMemObject(cl_mem memory) {
  count(&DriverSpy::live_buffers, -1);
  return REAL(clReleaseMemObject)(memory);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int* status) {
  count(&DriverSpy::live_queues, 1);
  return REAL(clCreateCommandQueue)(context, device, properties, status);
}

cl_int clRetainCommandQueue(cl_command_queue queue) {
  count(&DriverSpy::live_queues, 1);
  return REAL(clRetainCommandQueue)(queue);
}

cl_int clReleaseCommandQueue(cl_command_queue queue) {
  count(&DriverSpy::live_queues, -1);
  return REAL(clReleaseCommandQueue)(queue);
}

cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* status) {
  count(&DriverSpy::live_kernels, 1);
  return REAL(clCreateKernel)(program, name, status);
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel* kernels,
                                cl_uint* found) {
  count(&DriverSpy::live_kernels, static_cast<int>(room));
  return REAL(clCreateKernelsInProgram)(program, room, kernels, found);
}

cl_int clReleaseKernel(cl_kernel kernel) {
  count(&DriverSpy::live_kernels, -1);
  return REAL(clReleaseKernel)(kernel);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint strings, const char** texts,
                                     const size_t* lengths, cl_int* status) {
  count(&DriverSpy::builds_from_source, 1);
  return REAL(clCreateProgramWithSource)(context, strings, texts, lengths, status);
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info what, size_t size,
                          void* value, size_t* used) {
  if (is_set(&DriverSpy::lacks_argument_info)) return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
  return REAL(clGetKernelArgInfo)(kernel, index, what, size, value, used);
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info what, size_t size, void* value,
                         size_t* used) {
  const cl_int status = REAL(clGetPlatformInfo)(platform, what, size, value, used);
  if (what == CL_PLATFORM_NAME && value != nullptr && is_set(&DriverSpy::has_unknown_name)) {
    std::memset(value, '?', 1);
  }
  return status;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t size, void* value,
                       size_t* used) {
  const cl_int status = REAL(clGetDeviceInfo)(device, what, size, value, used);
  if (what == CL_DEVICE_QUEUE_PROPERTIES && is_set(&DriverSpy::lacks_out_of_order)) {
    *static_cast<cl_command_queue_properties*>(value) = CL_QUEUE_PROFILING_ENABLE;
  }
  if (what == CL_DEVICE_HOST_UNIFIED_MEMORY && is_set(&DriverSpy::has_own_memory)) {
    *static_cast<cl_bool*>(value) = CL_FALSE;
  }
  if (what == CL_DRIVER_VERSION && value != nullptr && is_set(&DriverSpy::has_other_version)) {
    std::memset(value, '?', 1);
  }
  return status;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

}  // namespace clweave::test
