#pragma once

#include <clweave/access_mode.h>
#include <clweave/counters.h>
#include <clweave/range.h>
#include <clweave/traced_task.h>
#include <boost/container/small_vector.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>

#include "runtime/exec/buffer_record.h"
#include "runtime/exec/outcome.h"
#include "runtime/exec/program_record.h"
#include "runtime/graph/byte_range.h"
#include "runtime/opencl/queue.h"
#include "runtime/plan/demand.h"

namespace clweave::exec {

/// One declared access. Never empty, and never `unused`.
struct Use {
  /// Valid during the call, or as long as a `Round` keeps it. A held task owns only the contents.
  BufferRecord* buffer;
  graph::ByteRange bytes;
  AccessMode mode;
  /// The task runs even if these bytes are spoiled.
  bool ignores_spoilage = false;
  /// The buffer is new and gets its zeros as part of this task.
  bool zeroes_first = false;
  /// It is declared with `also`.
  bool is_extra = false;
  /// The task gets these bytes through a temporary buffer.
  bool is_declared_only = false;
  /// What the memory object given to the driver covers. It starts at an aligned byte. Empty for
  /// the whole storage, and for a use that is declared only.
  graph::ByteRange window = {};

  // Filled in by the executor.
  Contents* contents = nullptr;
  const opencl::Memory* memory = nullptr;

  [[nodiscard]] bool is_whole() const { return bytes.size() == contents->layout.bytes; }
  [[nodiscard]] std::byte* host() const { return contents->host + bytes.begin; }
};

using Uses = std::span<const Use>;

/// A checked and converted kernel argument.
struct KernelArgument {
  enum class Kind : std::uint8_t {
    word,          // `data` holds the value's `size` bytes.
    bytes,         // The value starts at `data` in Launch::values.
    sampler,       // The same, for a handle on the first device.
    buffer,        // `data` is an index into Task::uses.
    loaded_value,  // The same, for a by-value parameter. It becomes one of the others.
    host_value,    // The value is what the use at `data` has on the host when the task is issued.
    placeholder,   // A pointer that is not null and is never followed.
    null_pointer,
    local,  // `data` is the number of bytes.
  };

  Kind kind;
  std::uint32_t size;
  std::uint64_t data;
};

// NOLINTNEXTLINE(bugprone-exception-escape): small_vector's move cannot allocate here
struct Launch {
  Launch(const std::shared_ptr<KernelRecord>& kernel, const detail::Grid& grid)
      : handle(&kernel), grid(grid) {}

  [[nodiscard]] KernelRecord& kernel() const { return **handle; }

  /// Borrowed, which spares a launch two atomic operations.
  const std::shared_ptr<KernelRecord>* handle;
  detail::Grid grid;
  plan::Magnitude magnitude = 0;
  boost::container::small_vector<KernelArgument, 32> arguments;
  boost::container::small_vector<std::byte, 256> values;
};

class Nest;

/// Submits tasks into a nest, on a worker. Returns a buffer on the host that must be written before
/// it is called again, or null at the end. It keeps the records of its task's buffers alive.
using Round = std::function<std::shared_ptr<BufferRecord>(Nest&)>;

/// Any task but a launch. commands.h makes them.
struct Command {
  enum class Kind : std::uint8_t { device, transfer, host, native };
  /// What may not stop the task, because it tidies up after one that has run.
  enum class Survives : std::uint8_t { nothing, cancelling, anything };

  /// What a command on the device does with its buffers. A copy or fill can run on `either_side`.
  enum class Reach : std::uint8_t { memory, nothing, either_side, mapping };

  std::string name;
  Kind kind = Kind::device;
  Reach reach = Reach::memory;
  /// It keeps the copies of a buffer coherent.
  bool is_move = false;
  plan::Duration cost{};
  Survives survives = Survives::nothing;
  /// For a command on the device.
  std::function<void(Uses, const opencl::Enqueue&)> enqueue = nullptr;
  /// For one on a worker. A host task gets no queue.
  std::function<void(Uses, cl_command_queue)> call = nullptr;
  /// For a host task that submits others, in place of `call`.
  Round round = nullptr;
  /// A program's own event, which the task follows.
  opencl::Event foreign = {};
  /// It puts bytes where the host will read them.
  bool writes_to_host = false;
  /// Runs when the device has finished, on whichever thread notices, so it must be brief.
  std::function<void()> on_success = nullptr;
  std::shared_ptr<Outcome> outcome = nullptr;

  // For the counters and the history.
  std::uint64_t Counters::*traffic = nullptr;
  std::size_t bytes = 0;
  /// Where `kind` would mislead.
  std::optional<TracedTask::Kind> shown_as = std::nullopt;
  /// When the caller copied an upload's data.
  std::optional<std::pair<inspect::Clock::time_point, inspect::Clock::time_point>> staging =
      std::nullopt;

  [[nodiscard]] bool needs_worker() const { return kind == Kind::host || kind == Kind::native; }
};

inline constexpr std::int8_t kAnyDevice = -1;

/// A checked call, ready to submit. It borrows the caller's handles.
// NOLINTNEXTLINE(bugprone-exception-escape): as above
struct Task {
  Task(const std::shared_ptr<KernelRecord>& kernel, const detail::Grid& grid)
      : operation(std::in_place_type<Launch>, kernel, grid) {}
  explicit Task(Command command) : operation(std::move(command)), needs_binding(true) {}

  Launch* launch() { return std::get_if<Launch>(&operation); }
  [[nodiscard]] const Launch* launch() const { return std::get_if<Launch>(&operation); }
  Command* command() { return std::get_if<Command>(&operation); }
  [[nodiscard]] const Command* command() const { return std::get_if<Command>(&operation); }

  /// For graphs and errors.
  [[nodiscard]] const std::string& name() const {
    return launch() != nullptr ? launch()->kernel().kernel.signature().name : command()->name;
  }

  std::variant<Launch, Command> operation;
  boost::container::small_vector<Use, 16> uses;
  /// False for a launch on whole buffers that have their storage, which skips all that concerns.
  bool needs_binding = false;
  std::int8_t device = kAnyDevice;
};

}  // namespace clweave::exec
