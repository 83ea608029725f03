#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace clweave {

/// One task of `Runtime::timeline`. A time is empty if it was not measured.
struct TracedTask {
  using Time = std::optional<std::chrono::steady_clock::time_point>;

  enum class Kind : std::uint8_t {
    kernel,
    transfer,  ///< Between the host and the device, or the copy that stages one.
    command,   ///< A fill or a copy on the device, or a marker.
    host,
    native,
    loop,  ///< It submits other tasks, and lasts until it has submitted the last.
  };
  enum class State : std::uint8_t { unfinished, done, failed, skipped };

  /// Zero without both times.
  [[nodiscard]] std::chrono::nanoseconds duration() const {
    return started && ended ? *ended - *started : std::chrono::nanoseconds();
  }

  /// From 1, in the order of submission.
  std::uint64_t number = 0;
  std::string name;
  Kind kind = Kind::kernel;
  State state = State::unfinished;
  /// Why it failed or was skipped.
  std::string failure;
  /// Where it ran, such as "queue 0" or "worker 1". Empty if it has not got that far.
  std::string track;
  /// Among `Runtime::device_names`. Empty unless it was given to one.
  std::optional<std::size_t> device;
  /// Uploaded, downloaded or copied.
  std::size_t bytes = 0;
  /// The numbers of the tasks that it depends on, as far as they are in the timeline.
  std::vector<std::uint64_t> follows;
  bool is_on_critical_path = false;

  /// The runtime took it.
  Time called;
  /// The driver took it. On the host, all that it follows had been issued.
  Time queued;
  /// The driver gave it to the device. On the host, its inputs were there.
  Time submitted;
  Time started;
  Time ended;
};

}  // namespace clweave
