#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <thread>

#include "runtime/exec/event_pool.h"
#include "runtime/opencl/quirks.h"

namespace clweave::exec {

/// Retires events in the background, and has the executor tidy up between bursts of work. It has
/// the reserved slot of its own oneTBB arena, so it runs where TBB has no workers and takes none.
class RetireThread {
 public:
  using Clock = std::chrono::steady_clock;

  /// How the thread follows a burst of submissions without taking the executor's lock.
  struct Burst {
    std::atomic<bool> has_submitted = false;
    /// Asks the submitter for what this thread could do only by holding it up for longer.
    std::atomic<bool> are_chores_due = false;
  };

  enum class Device { busy, idle, unknown };
  /// Gets how long nothing has been submitted. Must not wait for the executor's lock.
  using TidyUp = std::function<Device(Clock::duration quiet)>;

  static constexpr std::chrono::milliseconds kRetirePeriod{1};
  static constexpr std::chrono::seconds kIdlePeriod{1};

  RetireThread(std::shared_ptr<EventPool> events, const opencl::Quirks& quirks, Burst& burst,
               TidyUp tidy_up);
  ~RetireThread();
  RetireThread(const RetireThread&) = delete;
  RetireThread& operator=(const RetireThread&) = delete;

 private:
  void run();
  Clock::duration tick(Clock::time_point now);
  Clock::duration poll_for_waiters(Clock::time_point now);

  std::shared_ptr<EventPool> events_;
  opencl::Quirks quirks_;
  Burst& burst_;
  TidyUp tidy_up_;
  Clock::time_point last_submission_;
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

}  // namespace clweave::exec
