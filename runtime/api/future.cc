#include <clweave/future.h>

#include "runtime/api/misuse.h"
#include "runtime/exec/outcome.h"

namespace clweave::detail {
namespace {

exec::Outcome& checked(const std::shared_ptr<exec::Outcome>& outcome) {
  if (!outcome) api::misuse("expected a future from a task, got an empty handle");
  return *outcome;
}

}  // namespace

bool FutureBase::ready() const { return checked(outcome_).is_finished(); }

void FutureBase::wait_and_rethrow() const { checked(outcome_).wait_and_rethrow(); }

}  // namespace clweave::detail
