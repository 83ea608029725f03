#pragma once

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "runtime/exec/event_pool.h"

namespace clweave::exec {

/// Runs one runtime's host tasks on oneTBB.
class Workers {
 public:
  using Job = std::function<void()>;

  /// Given `events`, a worker polls them briefly after a job, and runs the next one itself.
  Workers(std::uint64_t runtime_id, std::shared_ptr<EventPool> events)
      : runtime_id_(runtime_id), events_(std::move(events)) {}

  /// Any thread may call it. The job must not throw.
  void run(Job job);

  /// For a job that is about to set others waiting. Were the retire thread to start polling for
  /// them, it and this worker would put each other to sleep.
  void offer_to_poll();

  /// Whether this thread is inside a job of that runtime.
  static bool is_serving(std::uint64_t runtime_id);
  /// Throws the error for a job that would wait on its own runtime.
  [[noreturn]] static void refuse_wait(const char* call);

 private:
  void start();

  std::uint64_t runtime_id_;
  std::shared_ptr<EventPool> events_;
  // Made for the first job, so that a program without host tasks leaves TBB as it is.
  std::once_flag started_;
  std::optional<tbb::global_control> thread_limit_;
  tbb::task_arena arena_;
};

}  // namespace clweave::exec
