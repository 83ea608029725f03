#include "runtime/exec/outcome.h"

#include <utility>

namespace clweave::exec {

void Outcome::follow(std::shared_ptr<EventPool> events, plan::Stamp stamp) {
  events_ = std::move(events);
  stamp_ = stamp;
}

void Outcome::finish(Cause cause) {
  cause_ = std::move(cause);
  is_finished_ = true;
}

bool Outcome::is_finished() {
  if (!is_finished_) events_->retire();
  return is_finished_;
}

void Outcome::wait_and_rethrow() {
  if (!is_finished_) {
    events_->wait_for(stamp_);
    events_->retire();
  }
  if (cause_) cause_->rethrow();
}

}  // namespace clweave::exec
