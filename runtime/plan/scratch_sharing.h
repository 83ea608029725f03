#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/plan/dag.h"

namespace clweave::plan {

struct ScratchLife {
  std::size_t bytes = 0;
  /// Only buffers of one kind share: 0, or a name for a size that each replay works out.
  std::uint64_t kind = 0;
  Node first_user = kNoNode;
  /// In order. Whatever follows these follows every user.
  Nodes last_users = {};
  /// The first and the last task of the fused kernels in which it begins and ends.
  Node live_from = 0;
  Node live_until = 0;
  /// Within a fused kernel, only buffers with the same map from items to bytes share. 0 for none.
  std::uint64_t item_map = 0;
};

/// Gives each buffer, in the order of their first users, the number of a block of storage. A block
/// passes on when its new user follows the old ones anyway. Past the budget, or past more blocks
/// than there are lanes, it passes on even if that makes the new user wait.
std::vector<std::uint32_t> share_scratch(const Dag& dag, std::span<const ScratchLife> buffers,
                                         std::size_t budget_bytes);

}  // namespace clweave::plan
