#include "runtime/exec/retire_thread.h"

#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <utility>

#include "runtime/opencl/precise_sleep.h"

namespace clweave::exec {
namespace {

// Work on a driver that needs a flush then starts within 200 µs, even if one tick misses the lock.
constexpr std::chrono::microseconds kFlushPeriod(80);

}  // namespace

RetireThread::RetireThread(std::shared_ptr<EventPool> events, const opencl::Quirks& quirks,
                           Burst& burst, TidyUp tidy_up)
    : events_(std::move(events)),
      quirks_(quirks),
      burst_(burst),
      tidy_up_(std::move(tidy_up)),
      thread_([this] {
        tbb::task_arena arena(/*max_concurrency=*/1, /*reserved_for_masters=*/1);
        arena.execute([this] { run(); });
      }) {}

RetireThread::~RetireThread() {
  is_stopping_ = true;
  events_->alarm().ring();
  thread_.join();
}

void RetireThread::run() {
  const opencl::PreciseSleep precise;
  Clock::time_point next_tick;
  bool is_in_burst = false;
  while (!is_stopping_) {
    const auto now = Clock::now();
    if (now >= next_tick || (!is_in_burst && burst_.has_submitted)) {
      next_tick = now + tick(now);
      is_in_burst = now - last_submission_ < kRetirePeriod;
    }
    const Clock::duration pause = std::min(poll_for_waiters(now), next_tick - now);
    if (pause > Clock::duration::zero()) events_->alarm().sleep_for(pause);
  }
}

// Returns the time until the next tick.
RetireThread::Clock::duration RetireThread::tick(Clock::time_point now) {
  const bool has_submitted = burst_.has_submitted.exchange(false);
  if (!has_submitted || !quirks_.calls_collide) events_->retire();
  const Clock::duration burst_period =
      quirks_.starts_unflushed ? Clock::duration(kRetirePeriod) : kFlushPeriod;
  if (has_submitted) {
    last_submission_ = now;
    burst_.are_chores_due = true;
    if (quirks_.starts_unflushed) return burst_period;
  }
  const Clock::duration quiet = now - last_submission_;
  if (tidy_up_(quiet) == Device::idle) return kIdlePeriod;
  return quiet < kRetirePeriod ? burst_period : kRetirePeriod;
}

// A host task should start as soon as its inputs are there. Returns the time until the next poll.
RetireThread::Clock::duration RetireThread::poll_for_waiters(Clock::time_point now) {
  const bool has_waiters = events_->has_waiters();
  if (has_waiters && !events_->is_polled()) events_->retire();
  // Such a driver calls back and rings the alarm; the polls are for failures, which it may not.
  if (quirks_.waits_asleep) return has_waiters ? Clock::duration(kRetirePeriod) : kIdlePeriod;
  // In a loop the next waiter comes soon, so the brief spin goes on between two of them.
  const Clock::duration pause = opencl::pause_after(now - events_->last_waiter_activity());
  return has_waiters || pause == Clock::duration::zero() ? pause : kIdlePeriod;
}

}  // namespace clweave::exec
