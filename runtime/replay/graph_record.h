#pragma once

#include <clweave/graph.h>

#include <memory>
#include <mutex>
#include <vector>

#include "runtime/replay/blueprint.h"
#include "runtime/replay/run.h"
#include "runtime/replay/tuner.h"

namespace clweave::replay {

/// What stands behind a `Graph`.
class GraphRecord {
 public:
  /// `kept` is what the script's calls point to.
  GraphRecord(api::State& state, Script script, std::vector<std::shared_ptr<const void>> kept);

  /// The graph, if it is this runtime's and takes arguments of these types.
  static const std::shared_ptr<GraphRecord>& checked(const Graph& graph, const api::State& state,
                                                     detail::Inputs arguments);

  [[nodiscard]] const std::shared_ptr<const Blueprint>& blueprint() const { return blueprint_; }
  Tuner& tuner() { return tuner_; }
  /// Throws what a replay would, and submits nothing.
  void check(api::State& state, Run& run);
  /// Given a nest, the tasks go inside it.
  void replay(api::State& state, Run& run, exec::Nest* nest);

 private:
  const std::shared_ptr<const Schedule>& plain_schedule(api::State& state);
  bool replay_as_planned(api::State& state, Run& run, exec::Nest* nest);

  /// Here and not in the blueprint, which the executor may let go of under its lock: what a host
  /// task has captured may call the runtime as it goes.
  std::vector<std::shared_ptr<const void>> kept_;
  std::shared_ptr<const Blueprint> blueprint_;
  Tuner tuner_;
  std::once_flag plain_made_;
  std::shared_ptr<const Schedule> plain_;
};

}  // namespace clweave::replay
