#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/plan/tournament.h"
#include "runtime/replay/schedule.h"
#include "runtime/replay/trial.h"

namespace clweave::replay {

/// Chooses each replay's schedule. The first replay has no bundles and surveys the costs; bundles
/// are then planned from those, and kept only if they win a tournament. Any thread may call it.
class Tuner {
 public:
  struct Choice {
    std::shared_ptr<const Schedule> schedule;
    std::shared_ptr<Trial> trial = nullptr;
  };

  /// For drawing.
  struct Standing {
    std::shared_ptr<const Schedule> schedule;
    bool is_surveyed;
    /// Bundles were tried, and lost.
    bool are_bundles_slower;
  };

  Tuner(api::State& state, std::shared_ptr<const Blueprint> blueprint);

  Choice choose(api::State& state);
  /// For a replay whose arguments the chosen bundles could not take.
  std::shared_ptr<const Schedule> choose_unbundled();
  Standing standing();

 private:
  using Lock = std::unique_lock<std::mutex>;

  void conclude_trial(api::State& state, Lock& lock);
  [[nodiscard]] std::vector<std::shared_ptr<const Schedule>> plan_contenders(
      api::State& state) const;
  [[nodiscard]] bool wants_survey() const;

  const std::shared_ptr<const Blueprint> blueprint_;
  const Lowering& lowering_;
  /// Read without the lock only by the thread that plans.
  Costs costs_;

  std::mutex mutex_;
  /// The first has no bundles.
  std::vector<std::shared_ptr<const Schedule>> schedules_;
  std::size_t leader_ = 0;
  std::optional<plan::Tournament> tournament_;
  std::shared_ptr<Trial> trial_;
  bool is_planning_ = false;
  bool is_tuning_;
  bool doubts_costs_ = false;
  bool is_outgrown_ = false;
  unsigned surveys_ = 0;
  std::uint64_t replays_since_survey_ = 0;
};

}  // namespace clweave::replay
