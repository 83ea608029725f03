#pragma once

#include <string>

#include "runtime/inspect/timeline.h"

namespace clweave::inspect {

/// A page of text on where the time went.
std::string report_of(const Timeline& timeline);

}  // namespace clweave::inspect
