#include "runtime/opencl/device.h"

#include <clweave/error.h>
#include <boost/algorithm/string/predicate.hpp>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>
#include <limits>
#include <mutex>
#include <tuple>
#include <utility>

namespace clweave::opencl {
namespace {

template <class T>
T property(cl_device_id device, cl_device_info what) {
  return info<T>(clGetDeviceInfo, device, what);
}

std::string name_of(cl_device_id device) {
  return info_text(clGetDeviceInfo, device, CL_DEVICE_NAME);
}

std::string platform_name_of(cl_device_id device) {
  return info_text(clGetPlatformInfo, property<cl_platform_id>(device, CL_DEVICE_PLATFORM),
                   CL_PLATFORM_NAME);
}

std::string identity_of(cl_device_id device) {
  std::string identity = info_text(
      clGetPlatformInfo, property<cl_platform_id>(device, CL_DEVICE_PLATFORM), CL_PLATFORM_VERSION);
  for (const cl_device_info what :
       {CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION, CL_DEVICE_EXTENSIONS}) {
    identity += '\n' + info_text(clGetDeviceInfo, device, what);
  }
  return identity;
}

bool has_type(cl_device_id device, cl_device_type type) {
  return (property<cl_device_type>(device, CL_DEVICE_TYPE) & type) != 0;
}

// A platform whose hardware is missing answers with an error, which must not hide the others.
std::vector<cl_device_id> all_devices() {
  // Drivers start up in their first call, and PoCL shows a second thread no devices meanwhile.
  static std::mutex start_up;
  const std::scoped_lock lock(start_up);

  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");

  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : platforms) {
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    const std::size_t first = devices.size();
    devices.resize(first + count);
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data() + first, nullptr),
          "clGetDeviceIDs");
  }
  std::erase_if(devices, [](cl_device_id device) {
    return property<cl_bool>(device, CL_DEVICE_AVAILABLE) == CL_FALSE;
  });
  return devices;
}

bool matches(cl_device_id device, std::string_view wanted) {
  if (wanted.empty() || boost::iequals(wanted, "all")) return true;
  if (boost::iequals(wanted, "gpu")) return has_type(device, CL_DEVICE_TYPE_GPU);
  if (boost::iequals(wanted, "cpu")) return has_type(device, CL_DEVICE_TYPE_CPU);
  return boost::icontains(name_of(device), wanted) ||
         boost::icontains(platform_name_of(device), wanted);
}

// A GPU before a CPU, a card before an integrated GPU, then the larger one.
auto merit_of(cl_device_id device) {
  return std::tuple(has_type(device, CL_DEVICE_TYPE_GPU),
                    property<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_FALSE,
                    property<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS));
}

[[noreturn]] void report_no_match(std::string_view wanted, const std::vector<cl_device_id>& found) {
  std::string message = "no OpenCL device ";
  if (found.empty()) {
    message += "was found";
  } else {
    message += "matches \"" + std::string(wanted) + "\"; this machine has";
    for (cl_device_id device : found) {
      message += "\n  " + name_of(device) + " (" + platform_name_of(device) + ")";
    }
  }
  throw Error(message +
                  "\nInstall an OpenCL driver. On Debian: pocl-opencl-icd for any CPU; "
                  "nvidia-opencl-icd, intel-opencl-icd or mesa-opencl-icd for a GPU.",
              CL_DEVICE_NOT_FOUND);
}

cl_device_id best_match(std::string_view wanted, const std::vector<cl_device_id>& found) {
  std::vector<cl_device_id> matching = found;
  std::erase_if(matching, [&](cl_device_id device) { return !matches(device, wanted); });
  if (matching.empty()) report_no_match(wanted, found);
  return *std::ranges::max_element(matching, {}, merit_of);
}

}  // namespace

Device::Device(cl_device_id device, cl::Context context)
    : id(device),
      context(std::move(context)),
      name(name_of(id)),
      identity(identity_of(id)),
      quirks(quirks_of(platform_name_of(id), has_type(id, CL_DEVICE_TYPE_CPU))),
      is_cpu(has_type(id, CL_DEVICE_TYPE_CPU)),
      shares_host_memory(property<cl_bool>(id, CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_TRUE),
      alignment(property<cl_uint>(id, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / CHAR_BIT),
      has_out_of_order_queue(
          (property<cl_command_queue_properties>(id, CL_DEVICE_QUEUE_PROPERTIES) &
           CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0),
      compute_units(property<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS)),
      max_group_size(property<std::size_t>(id, CL_DEVICE_MAX_WORK_GROUP_SIZE)),
      max_group_extent(info_list<std::size_t>(clGetDeviceInfo, id, CL_DEVICE_MAX_WORK_ITEM_SIZES)),
      max_global_id(property<cl_uint>(id, CL_DEVICE_ADDRESS_BITS) < 64
                        ? std::numeric_limits<std::uint32_t>::max()
                        : std::numeric_limits<std::ptrdiff_t>::max()),
      local_bytes(property<cl_ulong>(id, CL_DEVICE_LOCAL_MEM_SIZE)),
      constant_bytes(property<cl_ulong>(id, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)),
      global_bytes(property<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE)),
      max_buffer_bytes(property<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
      max_argument_bytes(property<std::size_t>(id, CL_DEVICE_MAX_PARAMETER_SIZE)) {}

Device open_device(std::string_view wanted) {
  cl_device_id best = best_match(wanted, all_devices());
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM,
      reinterpret_cast<cl_context_properties>(property<cl_platform_id>(best, CL_DEVICE_PLATFORM)),
      0};
  return {best, create<cl::Context>("clCreateContext", clCreateContext, properties.data(), 1, &best,
                                    nullptr, nullptr)};
}

Device adopt_device(cl_context context, cl_device_id device, std::string_view wanted) {
  const auto found = info_list<cl_device_id>(clGetContextInfo, context, CL_CONTEXT_DEVICES);
  if (device != nullptr && std::ranges::count(found, device) == 0) {
    throw Error("the device is not one of the context's", CL_INVALID_DEVICE);
  }
  return {device != nullptr ? device : best_match(wanted, found),
          cl::Context(context, /*retainObject=*/true)};
}

}  // namespace clweave::opencl
