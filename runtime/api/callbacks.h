#pragma once

#include <clweave/callback.h>

#include <memory>
#include <string_view>

#include "runtime/api/batch.h"

namespace clweave::api {

/// Adds a host task, with the copies or the mapping that bring its buffers to the host.
std::shared_ptr<exec::Outcome> add_host(Batch& batch, std::string_view name,
                                        detail::Callback& callback);
std::shared_ptr<exec::Outcome> add_native(Batch& batch, std::string_view name,
                                          detail::Callback& callback, std::size_t device);

}  // namespace clweave::api
