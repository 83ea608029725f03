#pragma once

#include <clweave/future.h>

#include <cstddef>
#include <memory>

#include "runtime/replay/graph_record.h"

namespace clweave::replay {

/// Adds one task that replays the graph while the flag, of one element, is set.
Future<std::size_t> add_loop(api::Batch& batch, std::shared_ptr<GraphRecord> graph, Run run,
                             const detail::BufferView& flag, std::size_t most_rounds);

}  // namespace clweave::replay
