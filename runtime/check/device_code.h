// The checks that run on the device, and the memory through which the host talks to them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>

namespace clweave::check {

/// The table begins with this. A `TableRow` for each buffer and image follows.
struct TableHead {
  /// Before rounding up.
  std::array<std::int64_t, 3> range;
  /// What `get_global_size` answers.
  std::array<std::int64_t, 3> global_size;
  /// What this launch writes into the marks. It changes, so that they need no clearing.
  std::int64_t mark;
  /// `kRead` and `kWrite`, for buffers that are none of its arguments.
  std::int64_t allows_elsewhere;
};

/// Places and sizes are in bytes, from where the kernel's pointer points.
struct TableRow {
  enum Space : std::int64_t { kGlobal, kConstant, kImage };
  static constexpr std::int64_t kNoMarks = -1;

  /// To add to the pointer that the driver passes.
  std::int64_t offset;
  std::int64_t bytes;
  /// `kRead` and `kWrite`.
  std::int64_t allows;
  Space space;
  std::int64_t element_size;
  std::int64_t first, row_bytes, rows, pitch;
  std::int64_t item_bytes, item_pitch;
  /// Of an `overwrite`: where its marks begin. There is one for each `1 << mark_shift` bytes.
  std::int64_t marks, mark_shift;
  std::int64_t image_width, image_height;
};

/// For each row, the lowest element with each `Fault`. They stand after the sink.
using Findings = std::array<std::int32_t, 4>;
inline constexpr std::int32_t kNothingFound = std::numeric_limits<std::int32_t>::max();
/// Accesses that would leave their argument go here instead.
inline constexpr std::size_t kSinkBytes = std::size_t{64} << 10;

/// What rewritten code calls. Its kernel takes `CLWEAVE_PARAMETERS` last, and begins with
/// `CLWEAVE_BEGIN`, then `clweave_bind` for each of its `rows` rows.
std::string checks_text(std::size_t rows, bool has_constant_data);

/// `clweave_scan(table, notes, marks, row)` looks for unwritten elements, over width and rows.
std::string scan_text();

}  // namespace clweave::check
