#pragma once

#include <clweave/access_mode.h>
#include <clweave/range.h>
#include <boost/container/small_vector.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <variant>

#include "runtime/exec/buffer_record.h"
#include "runtime/exec/outcome.h"
#include "runtime/exec/program_record.h"
#include "runtime/graph/byte_range.h"
#include "runtime/memory/staging.h"

namespace clweave::exec {

/// One declared access. Never empty, and never `unused`.
struct Use {
  BufferRecord* buffer;
  graph::ByteRange bytes;
  AccessMode mode;
  /// The buffer is new and gets its zeros as part of this task.
  bool zeroes_first = false;

  [[nodiscard]] bool is_whole() const { return bytes.size() == buffer->bytes; }
};

/// A checked and converted kernel argument.
struct KernelArgument {
  enum class Kind : std::uint8_t {
    word,         // `data` holds the value's `size` bytes.
    bytes,        // The value starts at `data` in Launch::values.
    buffer,       // `data` is an index into Task::uses.
    placeholder,  // A pointer that is not null and is never followed.
    null_pointer,
    local,  // `data` is the number of bytes.
  };

  Kind kind;
  std::uint32_t size;
  std::uint64_t data;
};

struct Launch {
  Launch(const std::shared_ptr<KernelRecord>& kernel, const detail::Grid& grid)
      : kernel(kernel), grid(grid) {}

  const std::shared_ptr<KernelRecord>& kernel;
  detail::Grid grid;
  plan::Magnitude magnitude = 0;
  boost::container::small_vector<KernelArgument, 32> arguments;
  boost::container::small_vector<std::byte, 256> values;
};

struct Zero {};

struct Upload {
  memory::Staged from;
};

struct Download {
  memory::Staged through;
  std::function<void(std::span<const std::byte>)> receive;
  std::shared_ptr<Outcome> outcome;
};

/// A checked call, ready to submit. It lives on the caller's stack and borrows the caller's
/// handles.
struct Task {
  template <class Operation, class... Arguments>
  explicit Task(std::in_place_type_t<Operation> type, Arguments&&... arguments)
      : operation(type, std::forward<Arguments>(arguments)...) {}

  std::variant<Launch, Zero, Upload, Download> operation;
  boost::container::small_vector<Use, 16> uses;
  /// Some buffer has yet to get its storage or its zeros. Most tasks skip all that concerns.
  bool has_first_use = false;
};

}  // namespace clweave::exec
