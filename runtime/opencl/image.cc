#include "runtime/opencl/image.h"

#include <cstring>

#include <algorithm>
#include <vector>

namespace clweave::opencl {
namespace {

cl_mem_object_type object_type(const ImageShape& shape) {
  return shape.dimensions == 2 ? CL_MEM_OBJECT_IMAGE2D : CL_MEM_OBJECT_IMAGE3D;
}

std::size_t channels_of(cl_channel_order order) {
  switch (order) {
    case CL_R:
    case CL_A:
    case CL_INTENSITY:
    case CL_LUMINANCE:
      return 1;
    case CL_RG:
    case CL_RA:
      return 2;
    case CL_RGBA:
    case CL_BGRA:
    case CL_ARGB:
      return 4;
    default:
      return 0;
  }
}

}  // namespace

std::array<std::size_t, 3> largest_image(const Device& device, unsigned dimensions) {
  if (!device.has_images) return {};
  const auto limit = [&](cl_device_info what) {
    return info<std::size_t>(clGetDeviceInfo, device.id, what);
  };
  if (dimensions == 2) {
    return {limit(CL_DEVICE_IMAGE2D_MAX_WIDTH), limit(CL_DEVICE_IMAGE2D_MAX_HEIGHT), 1};
  }
  return {limit(CL_DEVICE_IMAGE3D_MAX_WIDTH), limit(CL_DEVICE_IMAGE3D_MAX_HEIGHT),
          limit(CL_DEVICE_IMAGE3D_MAX_DEPTH)};
}

bool has_format(const Device& device, const ImageShape& shape) {
  const auto list = [&](cl_uint room, cl_image_format* formats, cl_uint* count) {
    check(clGetSupportedImageFormats(device.context(), CL_MEM_READ_WRITE, object_type(shape), room,
                                     formats, count),
          "clGetSupportedImageFormats");
  };
  cl_uint count = 0;
  list(0, nullptr, &count);
  std::vector<cl_image_format> formats(count);
  if (count != 0) list(count, formats.data(), nullptr);
  return std::ranges::any_of(formats, [&](cl_image_format format) {
    return format.image_channel_order == shape.order &&
           format.image_channel_data_type == shape.type;
  });
}

std::size_t pixel_bytes(const ImageShape& shape) {
  switch (shape.type) {
    case CL_UNORM_SHORT_565:
    case CL_UNORM_SHORT_555:
      return 2;
    case CL_UNORM_INT_101010:
      return 4;
    case CL_SNORM_INT8:
    case CL_UNORM_INT8:
    case CL_SIGNED_INT8:
    case CL_UNSIGNED_INT8:
      return channels_of(shape.order);
    case CL_SIGNED_INT32:
    case CL_UNSIGNED_INT32:
    case CL_FLOAT:
      return 4 * channels_of(shape.order);
    default:
      return 2 * channels_of(shape.order);
  }
}

Memory create_image(const Device& device, const ImageShape& shape) {
  const cl_image_format format{shape.order, shape.type};
  cl_image_desc description{};
  description.image_type = object_type(shape);
  description.image_width = shape.extent[0];
  description.image_height = shape.extent[1];
  description.image_depth = shape.extent[2];
  return Memory(create<cl::Image2D>("clCreateImage", clCreateImage, device.context(),
                                    CL_MEM_READ_WRITE, &format, &description, nullptr));
}

ImageShape shape_of(cl_mem image) {
  const auto type = info<cl_mem_object_type>(clGetMemObjectInfo, image, CL_MEM_TYPE);
  if (type != CL_MEM_OBJECT_IMAGE2D && type != CL_MEM_OBJECT_IMAGE3D) return {};
  const auto length = [&](cl_image_info what) {
    return std::max<std::size_t>(info<std::size_t>(clGetImageInfo, image, what), 1);
  };
  const auto format = info<cl_image_format>(clGetImageInfo, image, CL_IMAGE_FORMAT);
  return {type == CL_MEM_OBJECT_IMAGE2D ? 2U : 3U,
          {length(CL_IMAGE_WIDTH), length(CL_IMAGE_HEIGHT), length(CL_IMAGE_DEPTH)},
          format.image_channel_order,
          format.image_channel_data_type};
}

cl_sampler Samplers::get(const Device& device, Sampler sampler) {
  // The enumerators are in the order of OpenCL's constants.
  const std::array<cl_uint, 3> key{sampler.normalized ? 1U : 0U,
                                   CL_ADDRESS_NONE + static_cast<cl_uint>(sampler.addressing),
                                   CL_FILTER_NEAREST + static_cast<cl_uint>(sampler.filter)};
  const std::scoped_lock lock(mutex_);
  cl::Sampler& kept = samplers_[{device.context(), key}];
  if (kept() == nullptr) {
    kept = create<cl::Sampler>("clCreateSampler", clCreateSampler, device.context(), key[0], key[1],
                               key[2]);
    meanings_[kept()] = sampler;
  }
  return kept();
}

void Samplers::translate(const Device& device, std::byte* handle) {
  cl_sampler sampler = nullptr;
  std::memcpy(&sampler, handle, sizeof(cl_sampler));
  std::unique_lock lock(mutex_);
  const Sampler meaning = meanings_.at(sampler);
  lock.unlock();
  sampler = get(device, meaning);
  std::memcpy(handle, &sampler, sizeof(cl_sampler));
}

}  // namespace clweave::opencl
