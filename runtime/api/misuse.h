#pragma once

#include <clweave/buffer.h>
#include <clweave/error.h>

#include <cstdint>
#include <sstream>
#include <string>
#include <string_view>

#include "runtime/exec/commands.h"

namespace clweave::api {

/// Throws an `Error` made of the parts. Kept out of line, so that checks cost only their tests.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void misuse(const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw Error(message.str());
}

/// Slots and scratch carry their recording's id in place of a runtime's.
inline constexpr std::uint64_t kFirstRecordingId = std::uint64_t{1} << 63;

inline bool is_own(const detail::BufferView& view, std::uint64_t runtime_id) {
  return view.record && view.record->runtime_id == runtime_id;
}

/// For a handle that is not `is_own`. `where` begins the message.
template <class Where>
[[noreturn]] void refuse_foreign(const detail::BufferView& view, const Where& where) {
  if (!view.record) misuse(where, ": expected a buffer from Runtime::buffer, got an empty handle");
  misuse(where, ": buffer \"", view.record->layout.name, "\" belongs to ",
         view.record->runtime_id >= kFirstRecordingId ? "a recording, and only to its calls"
                                                      : "another runtime");
}

template <class Where>
[[noreturn]] void refuse_pinned(const exec::Region& region, const Where& where) {
  misuse(where, ": expected device memory, got the pinned host buffer \"",
         region.buffer->layout.name, "\"; copy it to a buffer first");
}

inline void check_buffer_size(const opencl::Device& device, std::string_view name,
                              std::size_t count, std::size_t element_size) {
  const std::size_t most = device.max_buffer_bytes / element_size;
  if (count <= most) return;
  misuse("buffer \"", name, "\": ", device.name, " holds at most ", most,
         " such elements in one buffer, got ", count);
}

inline void check_equal_sizes(const Rect& source, std::string_view from, const Rect& target,
                              std::string_view to) {
  if (source.width == target.width && source.rows == target.rows) return;
  misuse("copy: expected equal sizes, got ", source.rows, " x ", source.width, " elements of \"",
         from, "\" and ", target.rows, " x ", target.width, " of \"", to, '"');
}

inline void check_pixel_size(std::string_view image, const opencl::ImageShape& shape,
                             std::size_t given) {
  const std::size_t wanted = opencl::pixel_bytes(shape);
  if (wanted == 0 || wanted == given) return;
  misuse("image \"", image, "\": expected a pixel type of ", wanted, " bytes for this format, got ",
         given);
}

}  // namespace clweave::api
