#include "runtime/plan/scratch_sharing.h"

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

namespace clweave::plan {
namespace {

constexpr std::size_t kMostBlocksInParallel = 256;

class Blocks {
 public:
  Blocks(const Dag& dag, std::size_t budget_bytes) : dag_(dag), budget_bytes_(budget_bytes) {}

  std::uint32_t assign(const ScratchLife& buffer) {
    auto index = find_free(buffer);
    if (!index &&
        (total_bytes_ + buffer.bytes > budget_bytes_ || blocks_.size() >= kMostBlocksInParallel)) {
      index = find_oldest(buffer);
    }
    if (!index) {
      index = blocks_.size();
      blocks_.push_back({&buffer, 0});
    }
    Block& block = blocks_[*index];
    by_end_.erase(key_of(*index));
    total_bytes_ += std::max(block.bytes, buffer.bytes) - block.bytes;
    block = {&buffer, std::max(block.bytes, buffer.bytes)};
    by_end_.insert(key_of(*index));
    return *index;
  }

 private:
  struct Block {
    const ScratchLife* tenant;
    std::size_t bytes;
  };
  using Key = std::tuple<std::uint64_t, Node, std::uint32_t>;  // Kind, last user and block.

  [[nodiscard]] Key key_of(std::uint32_t block) const {
    const ScratchLife& tenant = *blocks_[block].tenant;
    return {tenant.kind, tenant.last_users.back(), block};
  }

  static bool may_follow(const ScratchLife& old, const ScratchLife& next) {
    return old.kind == next.kind && old.last_users.back() < next.first_user &&
           (old.live_until < next.live_from ||
            (old.item_map != 0 && old.item_map == next.item_map));
  }

  // The smallest block that is large enough, or else the largest.
  [[nodiscard]] std::optional<std::uint32_t> find_free(const ScratchLife& buffer) const {
    const auto misfit = [&](std::uint32_t block) {
      const std::size_t bytes = blocks_[block].bytes;
      return bytes >= buffer.bytes ? std::pair(false, bytes) : std::pair(true, ~bytes);
    };
    Nodes ancestors = dag_.near_ancestors(buffer.first_user);
    std::ranges::sort(ancestors);
    const auto precedes = [&](Node user) { return std::ranges::binary_search(ancestors, user); };
    std::optional<std::uint32_t> best;
    for (const Node ancestor : ancestors) {
      for (auto key = by_end_.lower_bound({buffer.kind, ancestor, 0});
           key != by_end_.end() && *key < Key(buffer.kind, ancestor + 1, 0); ++key) {
        const std::uint32_t block = std::get<2>(*key);
        const ScratchLife& tenant = *blocks_[block].tenant;
        if (may_follow(tenant, buffer) && std::ranges::all_of(tenant.last_users, precedes) &&
            (!best || misfit(block) < misfit(*best))) {
          best = block;
        }
      }
    }
    return best;
  }

  [[nodiscard]] std::optional<std::uint32_t> find_oldest(const ScratchLife& buffer) const {
    const auto key = by_end_.lower_bound({buffer.kind, 0, 0});
    if (key == by_end_.end() || !may_follow(*blocks_[std::get<2>(*key)].tenant, buffer)) return {};
    return std::get<2>(*key);
  }

  const Dag& dag_;
  std::size_t budget_bytes_;
  std::size_t total_bytes_ = 0;
  std::vector<Block> blocks_;
  std::set<Key> by_end_;
};

}  // namespace

std::vector<std::uint32_t> share_scratch(const Dag& dag, std::span<const ScratchLife> buffers,
                                         std::size_t budget_bytes) {
  Blocks blocks(dag, budget_bytes);
  std::vector<std::uint32_t> assigned;
  assigned.reserve(buffers.size());
  for (const ScratchLife& buffer : buffers) assigned.push_back(blocks.assign(buffer));
  return assigned;
}

}  // namespace clweave::plan
