// A bundle is one launch that runs many. Each of its work-groups steps through rows of a table,
// with a barrier between them; a row names a kernel, its range and its arguments. So the text
// depends on which kernels there are, and neither on the graph nor on any value.
//
// The table is made of 32-bit words:
//   for each group   its first step, one past its last, which part of each row it runs, of how many
//   the steps        each the position of a row, counted in fours of words, and one more to read
//   ahead the rows         the variant's number, the range, then the words of each argument
//
// A range is its sizes, its offsets, its group's sizes and the number of its axes; a row leaves off
// the end that its kernel does not need. A pointer is a buffer's number and an offset in bytes; a
// local pointer only an offset. Words that change from replay to replay are "live": they come in an
// argument, and the row has the first one's index.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "runtime/fuse/kernel_code.h"

namespace clweave::fuse {

/// A group's entry has this many, and a row starts at a multiple of it, so one load gets as many.
inline constexpr std::size_t kWordsPerLoad = 4;

/// A kernel, and the layout of the rows that call it.
struct Variant {
  struct Argument {
    Passing passing;
    /// The value, or a pointer's offset.
    bool is_live = false;
    /// Of a value or a loaded value.
    std::string type_name = {};
    std::size_t words = 0;
    friend auto operator<=>(const Argument&, const Argument&) =
        default;  // NOLINT(modernize-use-nullptr): no pointer here
  };

  [[nodiscard]] std::size_t range_words() const {
    return has_live_range ? 3 * axes + 1 : (kernel->sees_groups ? 3 : 2) * axes;
  }

  const KernelCode* kernel;
  std::size_t axes;
  bool has_live_range;
  std::vector<Argument> arguments;
  /// Its pointers are to several types, so a compiler may take a load to be the same for each item.
  bool mixes_types = false;
  friend auto operator<=>(const Variant&, const Variant&) =
      default;  // NOLINT(modernize-use-nullptr): no pointer here
};

/// The kernel takes the table, the live words, local memory, the buffers, and then a `ulong` of
/// bytes to add to the table and to each buffer.
struct BundleText {
  /// The copies of the callees and the kernel, whose names all begin with `name`.
  [[nodiscard]] std::string write(const std::string& name) const;

  std::vector<Variant> variants;
  /// A group of one runs each row in plain loops. Kernels that cooperate have exactly this many.
  std::size_t group_size = 1;
  bool is_for_cpu = false;
  std::size_t buffers = 0;
  /// A multiple of `kLiveWordsPerArgument`, in that many `uint16` arguments.
  std::size_t live_words = 0;
};

inline constexpr std::size_t kLiveWordsPerArgument = 16;

}  // namespace clweave::fuse
