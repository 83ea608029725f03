#pragma once

#include <iosfwd>

#include "runtime/inspect/timeline.h"

namespace clweave::inspect {

/// Draws the tracks, with the report below them. The picture needs no script and no other file.
void write_svg(std::ostream& out, const Timeline& timeline);

}  // namespace clweave::inspect
