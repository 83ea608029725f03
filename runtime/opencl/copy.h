#pragma once

#include <cstddef>

#include "runtime/opencl/image.h"
#include "runtime/opencl/queue.h"
#include "runtime/opencl/quirks.h"

namespace clweave::opencl {

/// One end of a copy: host memory, a buffer, or a whole image. All sizes are in bytes.
struct CopyEnd {
  std::byte* host = nullptr;
  cl_mem memory = nullptr;
  const ImageShape* image = nullptr;
  std::size_t offset = 0;
  std::size_t pitch = 0;
};

/// Enqueues a copy of `rows` rows. One end at least is on the device. With an image at either end,
/// there is one row that holds all its pixels. Quirks matter only for several rows.
void copy(const Enqueue& enqueue, const CopyEnd& from, const CopyEnd& to, std::size_t row_bytes,
          std::size_t rows, const Quirks& quirks = {});

/// `color` is a `float4`, `int4` or `uint4`, as the image's format has it.
void fill_image(const Enqueue& enqueue, cl_mem image, const ImageShape& shape, const void* color);

}  // namespace clweave::opencl
