#pragma once

#include "runtime/check/bench.h"

namespace clweave::check {

/// Whether no written argument shares only some of its bytes with another.
bool can_be_guarded(const Job& job, exec::Uses uses);

/// Runs the user's own kernel on copies of its arguments, each between guard zones, and compares
/// them on the host. That needs no source, but sees only writes that change a byte. If the launch
/// is honest, its results are copied back.
Complaints guarded_run(const Bench& bench, const Job& job, exec::Uses uses);

}  // namespace clweave::check
