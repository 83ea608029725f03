#pragma once

#include <iosfwd>

#include "runtime/inspect/timeline.h"

namespace clweave::inspect {

/// Writes the JSON that Perfetto and chrome://tracing open.
void write_chrome_trace(std::ostream& out, const Timeline& timeline);

}  // namespace clweave::inspect
