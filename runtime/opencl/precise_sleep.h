#pragma once

#include <sys/prctl.h>

namespace clweave::opencl {

/// While it lives, this thread wakes on time. Linux otherwise adds 50 µs to every sleep.
class PreciseSleep {
 public:
  PreciseSleep() : usual_slack_(prctl(PR_GET_TIMERSLACK)) { prctl(PR_SET_TIMERSLACK, 1000UL); }
  ~PreciseSleep() { prctl(PR_SET_TIMERSLACK, usual_slack_); }
  PreciseSleep(const PreciseSleep&) = delete;
  PreciseSleep& operator=(const PreciseSleep&) = delete;

 private:
  unsigned long usual_slack_;
};

}  // namespace clweave::opencl
