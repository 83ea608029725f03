#pragma once

#include <clweave/callback.h>

#include <memory>
#include <string_view>

#include "runtime/api/state.h"

namespace clweave::api {

/// Submits a host task, with the copies or the mapping that bring its buffers to the host.
std::shared_ptr<exec::Outcome> submit_on_host(State& state, std::string_view name,
                                              detail::Callback& callback);

}  // namespace clweave::api
