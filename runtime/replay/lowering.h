#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "runtime/plan/dag.h"
#include "runtime/replay/script.h"

namespace clweave::replay {

/// A recorded call, or a chain of them that has become one launch.
struct Unit {
  /// What it is made of.
  [[nodiscard]] std::span<const Call* const> calls() const {
    return members.empty() ? std::span(&call, 1) : std::span(members);
  }

  const Call* call;
  /// Of a chain.
  std::vector<const Call*> members = {};
  /// Why a launch with `per_item` accesses is in no chain, where that is not plain to see.
  std::string remark = {};
  /// The chain was built on the promise that its scratch has no other name.
  bool has_restrict = false;
};

/// Storage that scratch buffers take in turn, each from its first byte.
struct Block {
  std::vector<RootId> tenants;
  /// 0 if each replay decides.
  std::size_t bytes = 0;
};

/// All that is decided by rule and not by timing: the chains, and where scratch lives.
struct Lowering {
  static constexpr std::uint32_t kNoBlock = ~std::uint32_t{0};

  /// The same for roots that share a block.
  [[nodiscard]] std::uint32_t storage_of(RootId root) const {
    return block_of[root] == kNoBlock ? root : blocks[block_of[root]].tenants[0];
  }

  [[nodiscard]] bool is_private(const Script& script, RootId root) const {
    return script.roots[root].kind == Root::Kind::scratch && block_of[root] == kNoBlock;
  }

  /// In an order in which they may run. Without chains, that is the program's.
  std::vector<Unit> units;
  std::optional<plan::Dag> dag;
  std::vector<Block> blocks;
  /// By root. Scratch has none if it lives in a chain's registers.
  std::vector<std::uint32_t> block_of;
  std::deque<Call> generated;
};

/// Adds constants to the script's tape. If it `fuses`, it also builds kernels.
void lower(api::State& state, Script& script, bool fuses, Lowering& result);

}  // namespace clweave::replay
