#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <memory>
#include <string>

namespace clweave::exec {

/// One thing that went wrong, shared by all the bytes and tasks that it spoils.
class Failure {
 public:
  explicit Failure(std::exception_ptr error);

  [[noreturn]] void rethrow();
  [[nodiscard]] std::string message() const;
  void print_unless_collected() const;
  [[nodiscard]] bool is_older_than(const Failure& other) const { return order_ < other.order_; }

 private:
  std::exception_ptr error_;
  std::uint64_t order_;
  std::atomic<bool> is_collected_ = false;
};

/// Null means success.
using Cause = std::shared_ptr<Failure>;

template <class Exception>
Cause failure_of(const Exception& error) {
  return std::make_shared<Failure>(std::make_exception_ptr(error));
}

/// Runs `action`, and returns what it throws.
template <class Action>
Cause attempt(Action&& action) {
  try {
    action();
    return nullptr;
  } catch (...) {
    return std::make_shared<Failure>(std::current_exception());
  }
}

/// The older of two causes, either of which may be null.
const Cause& first_of(const Cause& a, const Cause& b);

/// The failures that `Runtime::wait` has yet to throw.
class FailureLog {
 public:
  FailureLog() = default;
  FailureLog(const FailureLog&) = delete;
  FailureLog& operator=(const FailureLog&) = delete;
  ~FailureLog();

  void add(Cause cause);
  Cause take_oldest();

 private:
  // A lost device fails every task. Later ones still spoil what they write.
  static constexpr std::size_t kMostKept = 1000;

  std::deque<Cause> causes_;
};

}  // namespace clweave::exec
