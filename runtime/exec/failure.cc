#include "runtime/exec/failure.h"

#include <cstdio>
#include <utility>

namespace clweave::exec {
namespace {

std::uint64_t next_order() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-throw-keyword-missing): a pointer to an exception
Failure::Failure(std::exception_ptr error) : error_(std::move(error)), order_(next_order()) {}

void Failure::rethrow() {
  is_collected_ = true;
  std::rethrow_exception(error_);
}

std::string Failure::message() const {
  try {
    std::rethrow_exception(error_);
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "something that is no std::exception";
  }
}

void Failure::print_unless_collected() const {
  if (is_collected_) return;
  std::fprintf(stderr, "clweave: a failure was never collected: %s\n", message().c_str());
}

const Cause& first_of(const Cause& a, const Cause& b) {
  return a && (!b || a->is_older_than(*b)) ? a : b;
}

FailureLog::~FailureLog() {
  for (const Cause& cause : causes_) cause->print_unless_collected();
}

void FailureLog::add(Cause cause) {
  if (causes_.size() < kMostKept) causes_.push_back(std::move(cause));
}

Cause FailureLog::take_oldest() {
  if (causes_.empty()) return nullptr;
  Cause cause = std::move(causes_.front());
  causes_.pop_front();
  return cause;
}

}  // namespace clweave::exec
