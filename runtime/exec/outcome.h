#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>

#include "runtime/exec/event_pool.h"
#include "runtime/exec/failure.h"
#include "runtime/opencl/event.h"
#include "runtime/plan/stamp.h"

namespace clweave::exec {

/// What stands behind a `Future`: whether its task has finished, and how.
class Outcome {
 public:
  explicit Outcome(std::uint64_t runtime_id) : runtime_id_(runtime_id) {}

  /// Tells waiters which event will finish this, so that they need not wait for the retire thread.
  /// The event is in the pool already.
  void follow(std::shared_ptr<EventPool> events, plan::Stamp stamp);
  void finish(Cause cause);

  bool is_finished();
  void wait_and_rethrow();

  /// An event that finishes with this: the task's own if it is on the device, else a user event.
  /// Call it once at most.
  opencl::Event event(cl_context context, bool passes_failure);

 private:
  void finish_user_event(const opencl::Event& event) const;

  std::uint64_t runtime_id_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<EventPool> events_;
  plan::Stamp stamp_;
  bool is_finished_ = false;
  Cause cause_;
  opencl::Event user_event_;
  bool passes_failure_ = false;
};

}  // namespace clweave::exec
