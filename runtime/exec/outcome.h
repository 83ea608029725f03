#pragma once

#include <atomic>
#include <memory>

#include "runtime/exec/event_pool.h"
#include "runtime/exec/failure.h"
#include "runtime/plan/stamp.h"

namespace clweave::exec {

/// What stands behind a `Future`: whether its task has finished, and how.
class Outcome {
 public:
  /// Tells waiters which event will finish this. Call it before anybody can wait.
  void follow(std::shared_ptr<EventPool> events, plan::Stamp stamp);
  void finish(Cause cause);

  bool is_finished();
  void wait_and_rethrow();

 private:
  std::shared_ptr<EventPool> events_;
  plan::Stamp stamp_;
  Cause cause_;
  std::atomic<bool> is_finished_ = false;
};

}  // namespace clweave::exec
