#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/exec/alarm.h"
#include "runtime/exec/failure.h"
#include "runtime/exec/program_record.h"
#include "runtime/inspect/device_clock.h"
#include "runtime/opencl/event.h"
#include "runtime/plan/recycling_memory.h"
#include "runtime/plan/stamp.h"

namespace clweave::exec {

/// A launch whose running time is wanted.
struct Sample {
  std::shared_ptr<KernelRecord> kernel;
  plan::Magnitude magnitude = 0;
  plan::Duration duration{};
};

/// When a task ran, by the device's clock. It is settled once the executor has let go of it, and
/// still zero then if the task was not timed after all.
struct Timing {
  std::atomic<plan::Duration> start{};
  std::atomic<plan::Duration> end{};
};

/// A task whose times the history wants.
struct Traced {
  std::uint64_t number = 0;
  /// For a native task, the markers around its commands.
  opencl::Event opening = {};
  opencl::Event closing = {};
};

/// What the host wants from an event.
struct Watch {
  using Callback = std::function<void(const Cause&)>;

  /// These run on whichever thread retires the event, which may hold the executor's lock.
  std::vector<Callback> on_finished;
  /// The host will read what the command wrote.
  bool syncs_memory = false;
  /// A host task waits for it.
  bool is_urgent = false;
  Sample sample;
  std::shared_ptr<Timing> timing;
  Traced traced;
  /// As `plan::Lane` has it.
  unsigned light_run = 0;
};

/// The events in flight, by lane. Retiring one retires all the tasks before it on its lane. Any
/// thread may retire. The pool has locks of its own, so that doing so never holds up a launch.
class EventPool {
 public:
  using Clock = std::chrono::steady_clock;

  using Report = std::pair<std::uint64_t, inspect::DeviceTimes>;

  /// What has happened since the last look.
  struct News {
    std::vector<plan::Stamp> finished;
    std::vector<Sample> samples;
    std::vector<Report> reports;
    std::uint32_t surprises = 0;
    bool has_fault = false;
  };

  struct ForeignWait {
    opencl::Event event;
    Watch::Callback callback;
    bool is_cancellable;
  };

  /// A failure on the device.
  struct Fault {
    Cause cause;
    /// By lane, the last task known to have finished before it.
    std::vector<plan::Sequence> last_good;
  };

  EventPool(std::size_t lanes, const opencl::Quirks& quirks);

  /// Stamps on a lane come in order.
  void add(plan::Stamp stamp, opencl::Event event, Watch watch);
  /// The first event at or after the stamp. Null if that has been retired.
  opencl::Event find(plan::Stamp stamp);
  /// Blocks until the stamp's task has finished. It must be covered by a flushed event.
  void wait_for(plan::Stamp stamp);
  /// Takes note of finished events, releases them together and recycles their records.
  void retire();

  /// Has the retire thread call back as soon as it can, unless this returns false because the task
  /// has been retired. The stamp must be covered by a flushed event.
  bool notify(plan::Stamp stamp, Watch::Callback callback);
  /// The same for a program's own event, whose failure is its own business.
  void notify(ForeignWait wait);
  /// Calls back for the cancellable ones as if they had finished.
  void give_up_foreign();
  [[nodiscard]] bool has_waiters() const { return waiters_ != 0; }
  /// One worker at a time may poll for the waiters, and the retire thread then keeps out.
  bool begin_polling() { return !is_polled_.exchange(true); }
  void end_polling() { is_polled_ = false; }
  [[nodiscard]] bool is_polled() const { return is_polled_; }
  /// When a waiter last came or went.
  [[nodiscard]] Clock::time_point last_waiter_activity() const { return last_waiter_activity_; }
  /// Wakes the retire thread.
  Alarm& alarm() { return *alarm_; }

  [[nodiscard]] bool has_news() const { return has_news_.load(std::memory_order_relaxed); }
  void take_news(News& news);

  /// From now until `take_fault`, every event counts as failed.
  void raise_fault(cl_int status);
  Cause fault();
  /// Events still in flight stay failed. Call it only after news of a fault.
  Fault take_fault();

 private:
  struct Record {
    plan::Stamp stamp;
    opencl::Event event;
    Watch watch;
    Cause cause = nullptr;
    std::optional<Clock::time_point> deadline = std::nullopt;
  };

  struct Lane {
    std::pmr::deque<Record> records;
    plan::Sequence finished = 0;
    plan::Sequence reported = 0;
  };

  static Record& record_for(Lane& lane, plan::Sequence sequence);
  void hurry(const opencl::Event& event);
  void remove_waiter();
  void retire_foreign(bool gives_up);
  void collect_finished();
  bool collect_front(Lane& lane);
  void watch_deadline(Record& record);
  void deliver_batch();
  void deliver_times(Record& record);

  opencl::Quirks quirks_;

  // Held for a whole `retire`, and taken first.
  std::mutex retire_mutex_;
  std::vector<Record> batch_;

  // Never held over a call that may block.
  std::mutex mutex_;
  plan::RecyclingMemory memory_;
  std::deque<Lane> lanes_;
  std::vector<ForeignWait> foreign_;
  std::vector<Sample> samples_;
  std::vector<Report> reports_;
  std::uint32_t surprises_ = 0;
  Fault fault_;

  std::atomic<std::size_t> lanes_in_use_ = 0;
  std::atomic<std::size_t> waiters_ = 0;
  std::atomic<bool> is_polled_ = false;
  std::atomic<Clock::time_point> last_waiter_activity_;
  // Shared, as a driver's callback may come after the pool has gone.
  std::shared_ptr<Alarm> alarm_ = std::make_shared<Alarm>();
  // Read at every launch, so kept off the cache lines that retiring writes.
  alignas(64) std::atomic<bool> has_news_ = false;
};

}  // namespace clweave::exec
