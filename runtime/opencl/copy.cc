#include "runtime/opencl/copy.h"

#include <array>
#include <utility>

namespace clweave::opencl {
namespace {

using Triple = std::array<std::size_t, 3>;
constexpr Triple kOrigin{};

void copy_image(const Enqueue& enqueue, const CopyEnd& from, const CopyEnd& to) {
  const std::size_t* origin = kOrigin.data();
  const std::size_t* extent = (from.image != nullptr ? from.image : to.image)->extent.data();
  if (from.host != nullptr) {
    enqueue.call("clEnqueueWriteImage", clEnqueueWriteImage, to.memory, CL_FALSE, origin, extent, 0,
                 0, from.host + from.offset);
  } else if (to.host != nullptr) {
    enqueue.call("clEnqueueReadImage", clEnqueueReadImage, from.memory, CL_FALSE, origin, extent, 0,
                 0, to.host + to.offset);
  } else if (from.image == nullptr) {
    enqueue.call("clEnqueueCopyBufferToImage", clEnqueueCopyBufferToImage, from.memory, to.memory,
                 from.offset, origin, extent);
  } else if (to.image == nullptr) {
    enqueue.call("clEnqueueCopyImageToBuffer", clEnqueueCopyImageToBuffer, from.memory, to.memory,
                 origin, extent, to.offset);
  } else {
    enqueue.call("clEnqueueCopyImage", clEnqueueCopyImage, from.memory, to.memory, origin, origin,
                 extent);
  }
}

void copy_row(const Enqueue& enqueue, const CopyEnd& from, const CopyEnd& to, std::size_t bytes) {
  if (from.host != nullptr) {
    enqueue.call("clEnqueueWriteBuffer", clEnqueueWriteBuffer, to.memory, CL_FALSE, to.offset,
                 bytes, from.host + from.offset);
  } else if (to.host != nullptr) {
    enqueue.call("clEnqueueReadBuffer", clEnqueueReadBuffer, from.memory, CL_FALSE, from.offset,
                 bytes, to.host + to.offset);
  } else {
    enqueue.call("clEnqueueCopyBuffer", clEnqueueCopyBuffer, from.memory, to.memory, from.offset,
                 to.offset, bytes);
  }
}

void copy_rows(const Enqueue& enqueue, const CopyEnd& from, const CopyEnd& to,
               const Triple& region) {
  const Triple source{from.offset, 0, 0};
  const Triple target{to.offset, 0, 0};
  if (from.host != nullptr) {
    enqueue.call("clEnqueueWriteBufferRect", clEnqueueWriteBufferRect, to.memory, CL_FALSE,
                 target.data(), kOrigin.data(), region.data(), to.pitch, 0, from.pitch, 0,
                 from.host + from.offset);
  } else if (to.host != nullptr) {
    enqueue.call("clEnqueueReadBufferRect", clEnqueueReadBufferRect, from.memory, CL_FALSE,
                 source.data(), kOrigin.data(), region.data(), from.pitch, 0, to.pitch, 0,
                 to.host + to.offset);
  } else {
    enqueue.call("clEnqueueCopyBufferRect", clEnqueueCopyBufferRect, from.memory, to.memory,
                 source.data(), target.data(), region.data(), from.pitch, 0, to.pitch, 0);
  }
}

// NVIDIA refuses a rectangle unless its buffer is as long as its rows at their full pitch.
bool has_room_for_pitch(const CopyEnd& end, std::size_t rows) {
  return end.host != nullptr ||
         rows * end.pitch <= info<std::size_t>(clGetMemObjectInfo, end.memory, CL_MEM_SIZE);
}

// Copies the rows past the first `together` one by one. The rest come last, so that the event's
// times are those of nearly all the work.
void copy_last_rows_apart(const Enqueue& enqueue, const CopyEnd& from, const CopyEnd& to,
                          std::size_t row_bytes, std::size_t rows, std::size_t together) {
  Event previous;
  auto after = enqueue.after;
  for (std::size_t row = together; row < rows; ++row) {
    const auto row_of = [row](CopyEnd end) {
      end.offset += row * end.pitch;
      return end;
    };
    Event copied;
    copy_row({enqueue.queue, after, &copied()}, row_of(from), row_of(to), row_bytes);
    previous = std::move(copied);
    after = {&previous(), 1};
  }
  const Enqueue last{enqueue.queue, after, enqueue.event};
  if (together == 1) return copy_row(last, from, to, row_bytes);
  copy_rows(last, from, to, {row_bytes, together, 1});
}

}  // namespace

void copy(const Enqueue& enqueue, const CopyEnd& from, const CopyEnd& to, std::size_t row_bytes,
          std::size_t rows, const Quirks& quirks) {
  if (from.image != nullptr || to.image != nullptr) return copy_image(enqueue, from, to);
  if (rows == 1) return copy_row(enqueue, from, to, row_bytes);
  if (quirks.ignores_host_pitch && (from.host != nullptr || to.host != nullptr)) {
    return copy_last_rows_apart(enqueue, from, to, row_bytes, rows, 1);
  }
  if (!has_room_for_pitch(from, rows) || !has_room_for_pitch(to, rows)) {
    return copy_last_rows_apart(enqueue, from, to, row_bytes, rows, rows - 1);
  }
  copy_rows(enqueue, from, to, {row_bytes, rows, 1});
}

void fill_image(const Enqueue& enqueue, cl_mem image, const ImageShape& shape, const void* color) {
  enqueue.call("clEnqueueFillImage", clEnqueueFillImage, image, color, kOrigin.data(),
               shape.extent.data());
}

}  // namespace clweave::opencl
