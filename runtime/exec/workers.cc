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

}  // namespace

void Workers::run(std::function<void()> job) {
  std::call_once(started_, [this] {
    const int workers = std::max(tbb::info::default_concurrency() - 1, kFewestWorkers);
    if (workers >= tbb::info::default_concurrency()) {
      thread_limit_.emplace(tbb::global_control::max_allowed_parallelism, workers + 1);
    }
    // TBB prints a warning if an arena asks for more than the limit.
    const std::size_t limit = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
    if (std::cmp_greater(limit, workers)) arena_.initialize(workers, /*reserved_for_masters=*/0);
  });
  arena_.enqueue([runtime_id = runtime_id_, job = std::move(job)] {
    const std::uint64_t outer = std::exchange(served_runtime, runtime_id);
    job();
    served_runtime = outer;
  });
}

bool Workers::is_serving(std::uint64_t runtime_id) { return served_runtime == runtime_id; }

void Workers::refuse_wait(const char* call) {
  throw Error(std::string(call) +
              " inside a host task could wait for that task itself; declare the data as an access, "
              "or submit another host task");
}

}  // namespace clweave::exec
