#include "runtime/opencl/device.h"

#include <clweave/error.h>
#include <boost/algorithm/string.hpp>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>
#include <limits>
#include <mutex>
#include <regex>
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

Driver driver_of(cl_device_id device) {
  return {platform_name_of(device), info_text(clGetDeviceInfo, device, CL_DRIVER_VERSION),
          info_text(clGetDeviceInfo, device, CL_DEVICE_VERSION),
          has_type(device, CL_DEVICE_TYPE_CPU)};
}

std::size_t alignment_of(cl_device_id device, const Quirks& quirks) {
  // Only byte 0 is then aligned, so every other slice is passed as an unaligned one is.
  if (quirks.ignores_origins) return std::size_t{1} << 62;
  return property<cl_uint>(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / CHAR_BIT;
}

// PoCL puts a sub-device's parent in the context, and then aborts on a command with an image.
bool can_use_images(cl_device_id device, cl_context context) {
  const auto listed = info_list<cl_device_id>(clGetContextInfo, context, CL_CONTEXT_DEVICES);
  return property<cl_bool>(device, CL_DEVICE_IMAGE_SUPPORT) == CL_TRUE &&
         std::ranges::count(listed, device) != 0;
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
    message += "matches \"" + std::string(wanted) +
               "\" (expected as in gpu, gpu,cpu or cpu:1+3); this machine has";
    for (cl_device_id device : found) {
      message += "\n  " + name_of(device) + " (" + platform_name_of(device) + ")";
    }
  }
  throw Error(message +
                  "\nInstall an OpenCL driver. On Debian: pocl-opencl-icd for any CPU; "
                  "nvidia-opencl-icd, intel-opencl-icd or mesa-opencl-icd for a GPU.",
              CL_DEVICE_NOT_FOUND);
}

// The best comes first.
std::vector<cl_device_id> matches_of(std::string_view wanted,
                                     const std::vector<cl_device_id>& found) {
  std::vector<cl_device_id> matching = found;
  std::erase_if(matching, [&](cl_device_id device) { return !matches(device, wanted); });
  if (matching.empty()) report_no_match(wanted, found);
  std::ranges::stable_sort(matching, std::greater(), merit_of);
  return matching;
}

std::shared_ptr<void> reference_to(cl_device_id device) {
  check(clRetainDevice(device), "clRetainDevice");
  return std::shared_ptr<_cl_device_id>(device, clReleaseDevice);
}

// `counts` is as in "1+3".
std::vector<Device> open_parts(cl_device_id whole, const std::string& counts) {
  std::vector<std::string> numbers;
  boost::split(numbers, counts, boost::is_any_of("+"));
  std::vector<cl_device_partition_property> request{CL_DEVICE_PARTITION_BY_COUNTS};
  for (const std::string& number : numbers) request.push_back(std::stoi(number));
  request.insert(request.end(), {CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0});
  std::vector<cl_device_id> parts(numbers.size());
  const cl_int status =
      clCreateSubDevices(whole, request.data(), parts.size(), parts.data(), nullptr);
  if (status != CL_SUCCESS) {
    fail(status, "splitting the " +
                     std::to_string(property<cl_uint>(whole, CL_DEVICE_MAX_COMPUTE_UNITS)) +
                     " compute units of " + name_of(whole) + " into " + counts);
  }
  std::vector<std::shared_ptr<void>> created;
  created.reserve(parts.size());
  for (cl_device_id part : parts)
    created.push_back(std::shared_ptr<_cl_device_id>(part, clReleaseDevice));
  return open_devices(parts);
}

double speed_of(cl_device_id device) {
  const double lanes_in_unit = has_type(device, CL_DEVICE_TYPE_CPU) ? 4 : 32;
  const auto megahertz =
      std::max<cl_uint>(property<cl_uint>(device, CL_DEVICE_MAX_CLOCK_FREQUENCY), 1000);
  return lanes_in_unit * megahertz * property<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS);
}

}  // namespace

Device::Device(cl_device_id device, cl::Context context)
    : id(device),
      reference(reference_to(device)),
      context(std::move(context)),
      name(name_of(id)),
      identity(identity_of(id)),
      quirks(quirks_of(driver_of(id))),
      is_cpu(has_type(id, CL_DEVICE_TYPE_CPU)),
      shares_host_memory(property<cl_bool>(id, CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_TRUE),
      alignment(alignment_of(id, quirks)),
      has_out_of_order_queue(
          (property<cl_command_queue_properties>(id, CL_DEVICE_QUEUE_PROPERTIES) &
           CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0),
      has_images(can_use_images(id, this->context.get())),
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
      max_argument_bytes(property<std::size_t>(id, CL_DEVICE_MAX_PARAMETER_SIZE)),
      speed(speed_of(id)) {}

std::vector<Device> open_devices(std::span<const cl_device_id> devices) {
  std::vector<Device> opened;
  for (cl_device_id device : devices) {
    const std::array<cl_context_properties, 3> properties{
        CL_CONTEXT_PLATFORM,
        reinterpret_cast<cl_context_properties>(
            property<cl_platform_id>(device, CL_DEVICE_PLATFORM)),
        0};
    opened.emplace_back(
        device, create<cl::Context>("clCreateContext", clCreateContext, properties.data(), 1,
                                    &device, nullptr, nullptr));
  }
  return opened;
}

std::vector<Device> open_devices(std::string_view wanted) {
  const std::vector<cl_device_id> found = all_devices();
  if (wanted.empty()) return open_devices(std::span(matches_of(wanted, found).data(), 1));
  std::vector<std::string> terms{std::string(wanted)};
  // A device's name may have a comma of its own.
  if (std::ranges::none_of(found, [&](cl_device_id device) { return matches(device, wanted); })) {
    boost::split(terms, wanted, boost::is_any_of(","));
  }
  static const std::regex kSplit(R"((.*):([1-9]\d{0,5}(\+[1-9]\d{0,5})*))");
  std::vector<Device> opened;
  for (std::string& term : terms) {
    boost::trim(term, std::locale::classic());
    const auto is_named = [&](cl_device_id device) { return matches(device, term); };
    if (std::smatch parts;
        std::ranges::none_of(found, is_named) && std::regex_match(term, parts, kSplit)) {
      std::ranges::move(open_parts(matches_of(parts.str(1), found)[0], parts[2]),
                        std::back_inserter(opened));
      continue;
    }
    if (term.empty()) report_no_match(wanted, found);
    for (cl_device_id device : matches_of(term, found)) {
      if (std::ranges::count(opened, device, &Device::id) == 0)
        opened.push_back(open_devices({&device, 1})[0]);
    }
  }
  std::ranges::stable_sort(opened, std::greater(),
                           [](const Device& device) { return merit_of(device.id); });
  return opened;
}

Device common_ground(std::span<const Device> devices) {
  Device common = devices.front();
  for (const Device& device : devices) {
    common.alignment = std::max(common.alignment, device.alignment);
    common.has_out_of_order_queue &= device.has_out_of_order_queue;
    common.has_images &= device.has_images;
    common.quirks = quirks_of_both(common.quirks, device.quirks);
  }
  return common;
}

Device adopt_device(cl_context context, cl_device_id device, std::string_view wanted) {
  const auto found = info_list<cl_device_id>(clGetContextInfo, context, CL_CONTEXT_DEVICES);
  if (device != nullptr && std::ranges::count(found, device) == 0) {
    throw Error("the device is not one of the context's", CL_INVALID_DEVICE);
  }
  return {device != nullptr ? device : matches_of(wanted, found)[0],
          cl::Context(context, /*retainObject=*/true)};
}

}  // namespace clweave::opencl
