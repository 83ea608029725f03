#pragma once

#include <span>

#include "runtime/fuse/chain_text.h"
#include "runtime/replay/fuser.h"
#include "runtime/replay/lowering.h"

namespace clweave::replay {

/// The generated kernel of one chain, and its launch, which has no kernel yet.
struct ChainLaunch {
  fuse::ChainText text;
  Call call;
  bool has_restrict = false;
};

/// Scratch without a block becomes variables.
ChainLaunch plan_chain_launch(Script& script, const Lowering& lowering,
                              std::span<const Call* const> members,
                              std::span<const fuse::KernelCode* const> kernels);

}  // namespace clweave::replay
