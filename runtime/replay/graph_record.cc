#include "runtime/replay/graph_record.h"

#include <clweave/runtime.h>

#include <utility>

#include "runtime/api/misuse.h"
#include "runtime/replay/checks.h"
#include "runtime/replay/recording.h"
#include "runtime/replay/submission.h"

namespace clweave {
namespace replay {

GraphRecord::GraphRecord(api::State& state, Script script,
                         std::vector<std::shared_ptr<const void>> kept)
    : kept_(std::move(kept)),
      blueprint_(std::make_shared<const Blueprint>(state, std::move(script))),
      tuner_(state, blueprint_) {}

const std::shared_ptr<GraphRecord>& GraphRecord::checked(const Graph& graph,
                                                         const api::State& state,
                                                         detail::Inputs arguments) {
  if (!graph.record())
    api::misuse("replay: expected a graph from Runtime::record, got an empty handle");
  const Script& script = graph.record()->blueprint_->script;
  if (script.runtime_id != state.executor.id())
    api::misuse("replay of ", script.name, ": the graph belongs to another runtime");
  check_inputs(script, arguments);
  return graph.record();
}

const std::shared_ptr<const Schedule>& GraphRecord::plain_schedule(api::State& state) {
  std::call_once(plain_made_,
                 [&] { plain_ = Schedule::in_order(state, blueprint_, blueprint_->plain); });
  return plain_;
}

void GraphRecord::check(api::State& state, Run& run) {
  const Submission discarded(state, plain_schedule(state), run);
}

bool GraphRecord::replay_as_planned(api::State& state, Run& run, exec::Nest* nest) {
  auto [schedule, trial] = tuner_.choose(state);
  std::optional<Submission> submission;
  try {
    if (!submission.emplace(state, schedule, run).is_ready()) {
      if (trial) std::exchange(trial, nullptr)->state = Trial::State::refused;
      schedule = tuner_.choose_unbundled();
      submission.emplace(state, schedule, run);
    }
  } catch (const Error&) {
    return false;  // The recorded calls either take these arguments, or say in their own terms why
                   // not.
  }
  submission->submit(nest, trial.get());
  return true;
}

void GraphRecord::replay(api::State& state, Run& run, exec::Nest* nest) {
  if (run.is_as_planned() && replay_as_planned(state, run, nest)) return;
  Submission(state, plain_schedule(state), run).submit(nest, nullptr);
}

}  // namespace replay

std::shared_ptr<replay::Recording> Runtime::begin_recording(std::string_view name) {
  return std::make_shared<replay::Recording>(*state_, std::string(name));
}

Graph Runtime::end_recording(replay::Recording& recording) {
  return Graph(std::make_shared<replay::GraphRecord>(*state_, std::move(recording.script),
                                                     std::move(recording.kept)));
}

void Runtime::submit_replay(const Graph& graph, detail::Inputs inputs) {
  replay::GraphRecord& record = *replay::GraphRecord::checked(graph, *state_, inputs);
  replay::Run run(record.blueprint(), inputs);
  record.replay(*state_, run, nullptr);
}

}  // namespace clweave
