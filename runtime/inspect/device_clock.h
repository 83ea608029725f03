#pragma once

#include <chrono>
#include <optional>
#include <span>

namespace clweave::inspect {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::nanoseconds;

/// A command's times as the driver gives them, on the device's clock.
struct DeviceTimes {
  std::optional<Duration> queued;
  std::optional<Duration> submitted;
  std::optional<Duration> started;
  std::optional<Duration> ended;
};

/// Turns a device's times into the host's. OpenCL 1.2 has no call for that, and the two drift apart
/// by 19 µs a second on an H100.
class DeviceClock {
 public:
  /// The host's time just before a command was enqueued, and the device's time for that.
  struct Sample {
    Clock::time_point before;
    Duration queued;
  };

  /// Finds the straight line that is closest to the samples and puts no command before its call.
  /// There is one sample at least.
  explicit DeviceClock(std::span<const Sample> samples);

  [[nodiscard]] Clock::time_point on_host(Duration time) const;

 private:
  void raise_to(std::span<const Sample> samples);

  Sample origin_;
  double drift_ = 0;
};

}  // namespace clweave::inspect
