// Looking inside a runtime. Each call works on a copy, and leaves the lock to the other threads.
#include <clweave/runtime.h>

#include <ostream>

#include "runtime/api/state.h"
#include "runtime/inspect/chrome_trace.h"
#include "runtime/inspect/dot.h"
#include "runtime/inspect/report.h"
#include "runtime/inspect/svg.h"

namespace clweave {

using inspect::Timeline;

std::vector<TracedTask> Runtime::timeline() const {
  const Timeline timeline(state_->executor.copy_record());
  return {timeline.nodes().begin(), timeline.nodes().end()};
}

void Runtime::dump_dot(std::ostream& out) const {
  write_dot(out, Timeline(state_->executor.copy_record()));
}

void Runtime::dump_trace(std::ostream& out) const {
  write_chrome_trace(out, Timeline(state_->executor.copy_record()));
}

void Runtime::dump_svg(std::ostream& out) const {
  write_svg(out, Timeline(state_->executor.copy_record()));
}

void Runtime::dump_report(std::ostream& out) const {
  out << report_of(Timeline(state_->executor.copy_record()));
}

Counters Runtime::counters() const { return state_->executor.counters(); }

}  // namespace clweave
