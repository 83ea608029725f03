#pragma once

#include <clweave/sampler.h>

#include <array>
#include <compare>
#include <cstddef>
#include <map>
#include <mutex>

#include "runtime/opencl/device.h"
#include "runtime/opencl/driver.h"
#include "runtime/opencl/memory.h"

namespace clweave::opencl {

struct ImageShape {
  unsigned dimensions = 0;
  std::array<std::size_t, 3> extent{1, 1, 1};
  cl_channel_order order = 0;
  cl_channel_type type = 0;

  [[nodiscard]] std::size_t pixels() const { return extent[0] * extent[1] * extent[2]; }
  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads the generated comparison
  friend auto operator<=>(const ImageShape&, const ImageShape&) = default;
};

/// The largest image of so many dimensions. All zeros on a device without images.
std::array<std::size_t, 3> largest_image(const Device& device, unsigned dimensions);
bool has_format(const Device& device, const ImageShape& shape);
/// 0 for a format that is not in OpenCL 1.2's core.
std::size_t pixel_bytes(const ImageShape& shape);

Memory create_image(const Device& device, const ImageShape& shape);
/// Without dimensions if the object is no 2-D or 3-D image.
ImageShape shape_of(cl_mem image);

/// There are only twenty different samplers, so each is made once and kept.
class Samplers {
 public:
  cl_sampler get(const Device& device, Sampler sampler);
  /// Replaces the bytes of a handle from `get` by those of its like on this device.
  void translate(const Device& device, std::byte* handle);

 private:
  std::mutex mutex_;
  std::map<std::pair<cl_context, std::array<cl_uint, 3>>, cl::Sampler> samplers_;
  std::map<cl_sampler, Sampler> meanings_;
};

}  // namespace clweave::opencl
