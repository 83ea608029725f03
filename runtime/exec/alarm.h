#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

namespace clweave::exec {

/// Wakes one sleeping thread early. A ring while it is awake cuts its next sleep short.
class Alarm {
 public:
  void ring() {
    {
      const std::scoped_lock lock(mutex_);
      has_rung_ = true;
    }
    rung_.notify_one();
  }

  void sleep_for(std::chrono::nanoseconds pause) {
    std::unique_lock lock(mutex_);
    rung_.wait_for(lock, pause, [this] { return has_rung_; });
    has_rung_ = false;
  }

 private:
  std::mutex mutex_;
  std::condition_variable rung_;
  bool has_rung_ = false;
};

}  // namespace clweave::exec
