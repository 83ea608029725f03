// An OpenCL layer that lets one call into the driver at a time, as Oclgrind takes no locks.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <cstring>
#include <mutex>

namespace {

using Table = cl_icd_dispatch;

const Table* below = nullptr;
Table own;

// Recursive, as callbacks run inside the call that completes their event.
std::recursive_mutex& mutex() {
  static auto* const instance = new std::recursive_mutex;  // Calls may come during exit.
  return *instance;
}

template <auto Member, class Result, class... Arguments>
void guard(Result (*&entry)(Arguments...)) {
  entry = [](Arguments... arguments) {
    const std::scoped_lock lock(mutex());
    return (below->*Member)(arguments...);
  };
}

template <auto... Members>
void guard_all() {
  (guard<Members>(own.*Members), ...);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
cl_int clGetLayerInfo(cl_layer_info name, size_t size, void* value, size_t* size_out) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (name != CL_LAYER_API_VERSION || (value != nullptr && size < sizeof version))
    return CL_INVALID_VALUE;
  if (value != nullptr) std::memcpy(value, &version, sizeof version);
  if (size_out != nullptr) *size_out = sizeof version;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const Table* target, cl_uint* own_entries,
                   const Table** table) {
  constexpr cl_uint kEntries = sizeof own / sizeof(void*);
  if (entries < kEntries) return CL_INVALID_VALUE;
  below = target;
  own = *target;
  guard_all<
      &Table::clBuildProgram, &Table::clCreateBuffer, &Table::clCreateCommandQueue,
      &Table::clCreateContext, &Table::clCreateImage, &Table::clCreateKernel,
      &Table::clCreateKernelsInProgram, &Table::clCreateProgramWithBinary,
      &Table::clCreateProgramWithIL, &Table::clCreateProgramWithSource, &Table::clCreateSampler,
      &Table::clCreateSubBuffer, &Table::clCreateUserEvent, &Table::clEnqueueBarrierWithWaitList,
      &Table::clEnqueueCopyBuffer, &Table::clEnqueueCopyBufferRect,
      &Table::clEnqueueCopyBufferToImage, &Table::clEnqueueCopyImage,
      &Table::clEnqueueCopyImageToBuffer, &Table::clEnqueueFillBuffer, &Table::clEnqueueFillImage,
      &Table::clEnqueueMapBuffer, &Table::clEnqueueMarkerWithWaitList,
      &Table::clEnqueueNDRangeKernel, &Table::clEnqueueReadBuffer, &Table::clEnqueueReadBufferRect,
      &Table::clEnqueueReadImage, &Table::clEnqueueUnmapMemObject, &Table::clEnqueueWriteBuffer,
      &Table::clEnqueueWriteBufferRect, &Table::clEnqueueWriteImage, &Table::clFinish,
      &Table::clFlush, &Table::clGetCommandQueueInfo, &Table::clGetContextInfo,
      &Table::clGetDeviceIDs, &Table::clGetDeviceInfo, &Table::clGetEventInfo,
      &Table::clGetEventProfilingInfo, &Table::clGetImageInfo, &Table::clGetKernelArgInfo,
      &Table::clGetKernelInfo, &Table::clGetKernelWorkGroupInfo, &Table::clGetMemObjectInfo,
      &Table::clGetPlatformInfo, &Table::clGetProgramBuildInfo, &Table::clGetProgramInfo,
      &Table::clGetSupportedImageFormats, &Table::clReleaseCommandQueue, &Table::clReleaseContext,
      &Table::clReleaseDevice, &Table::clReleaseEvent, &Table::clReleaseKernel,
      &Table::clReleaseMemObject, &Table::clReleaseProgram, &Table::clReleaseSampler,
      &Table::clRetainCommandQueue, &Table::clRetainContext, &Table::clRetainDevice,
      &Table::clRetainEvent, &Table::clRetainMemObject, &Table::clRetainProgram,
      &Table::clSetEventCallback, &Table::clSetKernelArg, &Table::clSetUserEventStatus,
      &Table::clWaitForEvents>();
  *own_entries = kEntries;
  *table = &own;
  return CL_SUCCESS;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
