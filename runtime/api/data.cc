// Making buffers, slices, images and tokens.
#include <clweave/runtime.h>

#include "runtime/api/regions.h"
#include "runtime/api/state.h"

namespace clweave {

detail::BufferView detail::slice_of(const BufferView& view, std::size_t first, std::size_t count,
                                    std::size_t element_size) {
  if (!view.record) api::refuse_foreign(view, "slice");
  const std::size_t size = view.bytes / element_size;
  if (first > size || count > size - first) {
    api::misuse("slice: expected a range within the ", size, " elements of buffer \"",
                view.record->layout.name, "\", got ", static_cast<std::ptrdiff_t>(count),
                " from element ", static_cast<std::ptrdiff_t>(first));
  }
  const std::size_t bytes = count * element_size;
  return {view.record, view.offset + first * element_size, bytes,
          view.is_plain && bytes == view.bytes};
}

Runtime::View Runtime::create_buffer(std::string_view name, std::size_t count,
                                     std::size_t element_size, bool is_pinned) {
  api::check_buffer_size(state_->device, name, count, element_size);
  return api::view_of(
      state_->executor.create_buffer({std::string(name), count * element_size,
                                      is_pinned ? exec::Place::host : exec::Place::device}));
}

Runtime::View Runtime::create_image(std::string_view name, const Range& extent,
                                    cl_image_format format, std::size_t pixel_size) {
  const detail::Extent& size = extent.grid().global;
  if (size.dimensions == 1) {
    api::misuse("image \"", name, "\": expected {width, height} or {width, height, depth}");
  }
  const opencl::Device& device = state_->device;
  const opencl::ImageShape shape{
      static_cast<unsigned>(size.dimensions),
      {size.values[0], size.values[1], size.dimensions == 3 ? size.values[2] : 1},
      format.image_channel_order,
      format.image_channel_data_type};
  const auto most = opencl::largest_image(device, shape.dimensions);
  if (most[0] == 0) api::misuse("image \"", name, "\": a device of this runtime has no images");
  for (std::size_t axis = 0; axis < most.size(); ++axis) {
    if (shape.extent[axis] != 0 && shape.extent[axis] <= most[axis]) continue;
    api::misuse("image \"", name, "\": expected 1 to ", most[axis], " pixels along axis ", axis,
                ", got ", static_cast<std::ptrdiff_t>(shape.extent[axis]));
  }
  if (shape.pixels() > device.max_buffer_bytes / pixel_size) {
    api::misuse("image \"", name, "\": expected at most ", device.max_buffer_bytes / pixel_size,
                " pixels, got ", shape.pixels());
  }
  if (!opencl::has_format(device, shape)) {
    throw Error("image \"" + std::string(name) + "\": " + device.name + " lacks this format",
                CL_IMAGE_FORMAT_NOT_SUPPORTED);
  }
  api::check_pixel_size(name, shape, pixel_size);
  return api::view_of(state_->executor.create_buffer(
      {std::string(name), shape.pixels() * pixel_size, exec::Place::image, shape}));
}

Token Runtime::token(std::string_view name) {
  return Token(
      api::view_of(state_->executor.create_buffer({std::string(name), 1, exec::Place::none})));
}

}  // namespace clweave
