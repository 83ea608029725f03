#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/plan/chain_cover.h"
#include "runtime/replay/blueprint.h"
#include "runtime/replay/bundle_launch.h"
#include "runtime/replay/launch_list.h"

namespace clweave::replay {

/// What a survey has found, by unit.
struct Costs {
  /// Before any survey.
  Costs(const Script& script, const Lowering& lowering, plan::Duration guess);

  std::vector<plan::Duration> times;
  std::vector<std::size_t> items;
};

struct Step {
  plan::Nodes units;
  /// Null for a single unit.
  std::unique_ptr<const BundleLaunch> bundle = nullptr;
  /// Its number among the fixed launches, if it is one.
  std::optional<std::uint32_t> fixed = std::nullopt;
  /// It is a launch that nothing can refuse if the slots are plain, so it need not be made ahead.
  bool is_certain = false;
  /// What the history calls it. Empty unless it is fused.
  std::string label = {};
};

/// One way to submit a graph. All schedules of one lowering give the same bits.
// NOLINTNEXTLINE(bugprone-exception-escape): small_vector's move cannot allocate here
struct Schedule {
  /// The units in their own order, left to the executor like eager tasks.
  static std::shared_ptr<const Schedule> in_order(api::State& state,
                                                  const std::shared_ptr<const Blueprint>& blueprint,
                                                  const Lowering& lowering);
  /// `bundles` holds every unit once.
  static std::shared_ptr<const Schedule> planned(api::State& state,
                                                 const std::shared_ptr<const Blueprint>& blueprint,
                                                 const Lowering& lowering,
                                                 const std::vector<plan::Bundle>& bundles,
                                                 const Costs& costs);

  std::shared_ptr<const Blueprint> blueprint;
  const Lowering& lowering;
  /// In the order in which they are submitted.
  std::vector<Step> steps = {};
  /// By step, or empty.
  std::vector<plan::Guide> guides = {};
  LaunchList fixed = {};
};

/// Every unit alone.
std::vector<plan::Bundle> no_bundles(const Lowering& lowering);
/// How far to trust that a light launch is mostly overhead, which a timing cannot tell exactly.
enum class Daring {
  keeps_groups,  ///< Only a launch of one work-group runs in one.
  folds,
  folds_all_light,
};

std::vector<plan::Bundle> choose_bundles(const api::State& state, const Blueprint& blueprint,
                                         const Costs& costs, Daring daring);

}  // namespace clweave::replay
