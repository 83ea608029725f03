#include "runtime/exec/retire_thread.h"

#include <oneapi/tbb/task_arena.h>

#include <utility>

#include "runtime/opencl/precise_sleep.h"

namespace clweave::exec {

RetireThread::RetireThread(Tick tick)
    : tick_(std::move(tick)), thread_([this] {
        tbb::task_arena arena(/*max_concurrency=*/1, /*reserved_for_masters=*/1);
        arena.execute([this] { run(); });
      }) {}

RetireThread::~RetireThread() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
  }
  woken_.notify_one();
  thread_.join();
}

void RetireThread::wake() {
  {
    const std::scoped_lock lock(mutex_);
    is_woken_ = true;
  }
  woken_.notify_one();
}

void RetireThread::run() {
  const opencl::PreciseSleep precise;
  std::chrono::microseconds pause = std::chrono::seconds(1);
  while (true) {
    {
      std::unique_lock lock(mutex_);
      woken_.wait_for(lock, pause, [this] { return is_woken_ || is_stopping_; });
      if (is_stopping_) return;
      is_woken_ = false;
    }
    pause = tick_();
  }
}

}  // namespace clweave::exec
