#include "runtime/exec/workers.h"

#include <clweave/error.h>
#include <oneapi/tbb/info.h>

#include <algorithm>
#include <string>
#include <utility>

namespace clweave::exec {
namespace {

// Host tasks block on files. TBB's own count, one less than the cores, would let one of them stop
// all others on a small machine. A lower limit that the program has set still holds.
constexpr int kFewestWorkers = 4;

thread_local std::uint64_t served_runtime = 0;
thread_local bool will_poll = false;
// Where a polling worker wants the next job that its polls set free.
thread_local Workers::Job* next_job = nullptr;

// In a loop of kernels and host tasks, this saves two changes of thread in each round.
Workers::Job poll_for_next_job(EventPool& events) {
  Workers::Job job;
  if (!std::exchange(will_poll, false)) return job;
  next_job = &job;
  const auto start = EventPool::Clock::now();
  while (!job && events.has_waiters() &&
         opencl::pause_after(EventPool::Clock::now() - start).count() == 0) {
    events.retire();
  }
  next_job = nullptr;
  events.end_polling();
  return job;
}

}  // namespace

void Workers::start() {
  using Control = tbb::global_control;
  const int workers = std::max(tbb::info::default_concurrency() - 1, kFewestWorkers);
  if (workers >= tbb::info::default_concurrency()) {
    thread_limit_.emplace(Control::max_allowed_parallelism, workers + 1);
  }
  // TBB prints a warning if an arena asks for more than the limit.
  if (std::cmp_greater(Control::active_value(Control::max_allowed_parallelism), workers)) {
    arena_.initialize(workers, /*reserved_for_masters=*/0);
  }
}

void Workers::run(Job job) {
  if (next_job != nullptr && !*next_job) {
    *next_job = std::move(job);
    return;
  }
  std::call_once(started_, &Workers::start, this);
  // The runtime may be gone once a job has ended, so nothing here refers to it.
  arena_.enqueue([runtime_id = runtime_id_, events = events_, first = std::move(job)] {
    const std::uint64_t outer = std::exchange(served_runtime, runtime_id);
    first();
    while (const Job next = events ? poll_for_next_job(*events) : nullptr) next();
    served_runtime = outer;
  });
}

void Workers::offer_to_poll() { will_poll = events_ && events_->begin_polling(); }

bool Workers::is_serving(std::uint64_t runtime_id) { return served_runtime == runtime_id; }

void Workers::refuse_wait(const char* call) {
  throw Error(std::string(call) +
              " inside a host task could wait for that task itself; declare the data as an access, "
              "or submit another host task");
}

}  // namespace clweave::exec
