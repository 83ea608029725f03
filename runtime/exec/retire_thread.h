#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace clweave::exec {

/// Calls `tick` in the background, and sleeps for as long as it returns or until woken. It has the
/// reserved slot of its own oneTBB arena, so it runs where TBB has no workers and never takes one.
class RetireThread {
 public:
  using Tick = std::function<std::chrono::microseconds()>;

  explicit RetireThread(Tick tick);
  ~RetireThread();
  RetireThread(const RetireThread&) = delete;
  RetireThread& operator=(const RetireThread&) = delete;

  void wake();

 private:
  void run();

  Tick tick_;
  std::mutex mutex_;
  std::condition_variable woken_;
  bool is_woken_ = false;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace clweave::exec
