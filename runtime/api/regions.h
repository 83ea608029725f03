// Turns handles into regions of bytes, checking them on the way.
#pragma once

#include <clweave/buffer.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "runtime/api/misuse.h"
#include "runtime/exec/commands.h"

namespace clweave::api {

inline detail::BufferView view_of(std::shared_ptr<exec::BufferRecord> record) {
  const exec::Layout& layout = record->layout;
  return {std::move(record), 0, layout.bytes,
          layout.place == exec::Place::device && layout.bytes != 0};
}

/// `where` begins the message if the handle is empty or foreign.
template <class Where>
exec::Region region_of(const detail::BufferView& view, std::uint64_t runtime_id,
                       const Where& where) {
  if (!is_own(view, runtime_id)) refuse_foreign(view, where);
  return {view.record.get(), view.offset, view.bytes};
}

/// The part of `whole` that a rectangle of elements covers.
template <class Where>
exec::Region region_within(const exec::Region& whole, const Rect& rect, std::size_t element_size,
                           const Where& where) {
  if (rect.width == 0 || rect.rows == 0) return {whole.buffer, whole.begin, 0};
  const std::size_t size = whole.row_bytes / element_size;
  const std::size_t pitch = rect.rows == 1 ? rect.width : rect.pitch;
  if (pitch < rect.width) {
    misuse(where, ": expected a pitch of at least the width ", rect.width, " in buffer \"",
           whole.buffer->layout.name, "\", got ", pitch);
  }
  if (rect.first > size || rect.width > size - rect.first ||
      rect.rows - 1 > (size - rect.first - rect.width) / pitch) {
    misuse(where, ": expected a part within the ", size, " elements of buffer \"",
           whole.buffer->layout.name, "\", got ", rect.rows, " x ", rect.width, " from element ",
           rect.first, rect.rows == 1 ? "" : " with pitch " + std::to_string(pitch));
  }
  return {whole.buffer, whole.begin + rect.first * element_size, rect.width * element_size,
          rect.rows, pitch * element_size};
}

}  // namespace clweave::api
