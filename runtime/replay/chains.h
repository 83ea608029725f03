// Chains of `per_item` launches: which calls form them, and the launch that replaces each.
#pragma once

#include <vector>

#include "runtime/plan/dag.h"
#include "runtime/replay/fuser.h"
#include "runtime/replay/lowering.h"

namespace clweave::replay {

class Chains {
 public:
  Chains(api::State& state, Script& script, const plan::Dag& dag);

  /// The calls in groups, in an order in which they may run.
  [[nodiscard]] const std::vector<plan::Nodes>& groups() const { return groups_; }
  /// Whether the scratch can live in the registers of the one chain that uses it.
  [[nodiscard]] bool is_private(RootId root) const { return is_private_[root]; }
  /// Why the call is in no chain, if there is a reason to tell.
  [[nodiscard]] const std::string& remark(plan::Node call) const { return calls_[call].obstacle; }

  /// Builds the kernels and gives each unit with members its call. If a build fails, it gives up
  /// what may have caused that and returns false: the units must then be made again.
  bool build(Lowering& lowering);

 private:
  [[nodiscard]] bool may_join(plan::Node task, const plan::Nodes& others) const;
  [[nodiscard]] bool have_one_range(const plan::Nodes& members) const;
  [[nodiscard]] bool may_share_items(plan::Node first, plan::Node second) const;
  [[nodiscard]] bool fit_in_arguments(const plan::Nodes& members) const;
  [[nodiscard]] bool may_be_private(plan::Node node, std::size_t index) const;
  void find_private_scratch();
  void give_up(const plan::Nodes& first_members, const std::string& why, bool tries_again);

  api::State& state_;
  Script& script_;
  std::vector<Fusible> calls_;
  std::vector<plan::Nodes> groups_;
  std::vector<bool> is_private_;
};

/// Whether both are `per_item`, and each item has the same bytes of a root in both.
bool have_same_items(const Operand& a, const Operand& b);

}  // namespace clweave::replay
