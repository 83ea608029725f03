#include "runtime/exec/outcome.h"

#include <utility>

#include "runtime/exec/workers.h"

namespace clweave::exec {

void Outcome::follow(std::shared_ptr<EventPool> events, plan::Stamp stamp) {
  const std::scoped_lock lock(mutex_);
  events_ = std::move(events);
  stamp_ = stamp;
  changed_.notify_all();
}

void Outcome::finish(Cause cause) {
  std::unique_lock lock(mutex_);
  if (std::exchange(is_finished_, true)) return;
  cause_ = std::move(cause);
  const opencl::Event event = std::move(user_event_);
  changed_.notify_all();
  lock.unlock();
  if (event() != nullptr) finish_user_event(event);
}

bool Outcome::is_finished() {
  std::unique_lock lock(mutex_);
  if (is_finished_ || !events_) return is_finished_;
  lock.unlock();
  events_->retire();
  lock.lock();
  return is_finished_;
}

void Outcome::wait_and_rethrow() {
  // A poll first, as a host task may take any result that is there.
  if (Workers::is_serving(runtime_id_) && !is_finished()) Workers::refuse_wait("Future::get");
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return is_finished_ || events_; });
  if (!is_finished_) {
    lock.unlock();
    events_->wait_for(stamp_);
    events_->retire();
    lock.lock();
    changed_.wait(lock, [this] { return is_finished_; });
  }
  if (cause_) cause_->rethrow();
}

opencl::Event Outcome::event(cl_context context, bool passes_failure) {
  const std::scoped_lock lock(mutex_);
  if (!is_finished_ && events_) {
    opencl::Event own = events_->find(stamp_);
    if (own() != nullptr) return own;
  }
  opencl::Event event = opencl::create_user_event(context);
  passes_failure_ = passes_failure;
  if (is_finished_) {
    finish_user_event(event);
  } else {
    user_event_ = event;
  }
  return event;
}

void Outcome::finish_user_event(const opencl::Event& event) const {
  opencl::finish_user_event(event, passes_failure_ && cause_);
}

}  // namespace clweave::exec
