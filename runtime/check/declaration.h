#pragma once

#include <clweave/access_mode.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/exec/task.h"
#include "runtime/graph/byte_range.h"

namespace clweave::check {

/// What a launch says about one pointer or image. Sizes are in bytes.
struct Declaration {
  [[nodiscard]] bool may_write() const { return use && writes(mode); }
  /// Within the whole buffer.
  [[nodiscard]] graph::ByteRange bytes_of(std::size_t row) const {
    const std::size_t begin = view.begin + first + row * pitch;
    return {begin, begin + row_bytes};
  }

  std::size_t argument;
  AccessMode mode = AccessMode::unused;
  /// Empty for a null pointer.
  std::optional<std::string> buffer = std::nullopt;
  std::size_t element_size = 1;
  /// What the kernel receives of the buffer.
  graph::ByteRange view = {};
  bool is_slice = false;

  /// The rows within the view that it may touch.
  std::size_t first = 0;
  std::size_t row_bytes = 0;
  std::size_t rows = 1;
  std::size_t pitch = 0;
  /// 0 without `per_item`.
  std::size_t item_bytes = 0;
  std::size_t item_pitch = 0;

  /// Its index in the task. Empty if there is nothing to touch.
  std::optional<std::size_t> use = std::nullopt;
};

/// A launch, with all that its check needs.
// NOLINTNEXTLINE(bugprone-exception-escape): small_vector's move cannot allocate here
struct Job {
  [[nodiscard]] const opencl::Signature& signature() const { return kernel->kernel.signature(); }

  std::shared_ptr<exec::KernelRecord> kernel;
  /// Its own handle to the kernel is stale.
  exec::Launch launch;
  /// The range before it was rounded up.
  detail::Extent given;
  /// In the order of the arguments.
  std::vector<Declaration> declarations;
};

/// Whether it is an `also` for memory that a kernel can reach.
inline bool is_other_buffer(const exec::Use& use) {
  return use.is_extra && use.contents->layout.place != exec::Place::none;
}

/// Whether two arguments receive some of the same bytes.
bool are_aliases(const Declaration& a, const Declaration& b, exec::Uses uses);

/// Whether they may also touch some of the same.
bool share_elements(const Declaration& a, const Declaration& b, exec::Uses uses);

/// In the order of device_code.cc.
enum class Fault : std::uint8_t { write, read, early_read, unwritten };

/// What went wrong, in words. `element` counts from the kernel's pointer.
std::string describe(const Job& job, const Declaration& declared, Fault fault,
                     std::int64_t element);

}  // namespace clweave::check
