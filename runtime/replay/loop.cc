#include "runtime/replay/loop.h"

#include <clweave/runtime.h>

#include <algorithm>
#include <utility>

#include "runtime/api/regions.h"
#include "runtime/exec/series.h"

namespace clweave {
namespace replay {
namespace {

// The host reads the flag between rounds. It waits only for the flag's writer.
// NOLINTNEXTLINE(bugprone-exception-escape): small_vector's move cannot allocate here
struct Loop {
  std::shared_ptr<exec::BufferRecord> operator()(exec::Nest& nest) {
    std::size_t& done = **rounds;
    if (seen) {
      const std::span value(seen->current->host, flag.bytes);
      if (std::ranges::all_of(value, [](std::byte byte) { return byte == std::byte{0}; }))
        return nullptr;
      graph->replay(state, run, &nest);
      ++done;
    }
    if (done == most_rounds) return nullptr;
    const std::string& name = flag.record->layout.name;
    seen = state.executor.create_temporary({"copy of " + name, flag.bytes, exec::Place::host});
    exec::Task read =
        copy_task(state.device, "download " + name, {flag.record.get(), flag.offset, flag.bytes},
                  exec::Region::of(*seen));
    exec::Series(state.executor, &nest).add(read);
    return seen;
  }

  api::State& state;
  std::shared_ptr<GraphRecord> graph;
  Run run;
  detail::BufferView flag;
  std::size_t most_rounds;
  std::shared_ptr<std::optional<std::size_t>> rounds =
      std::make_shared<std::optional<std::size_t>>(0);
  std::shared_ptr<exec::BufferRecord> seen = nullptr;
};

// The tasks inside may make any sub-buffer.
graph::ByteRange window_for_loop(const exec::BufferRecord& buffer) {
  return {0, buffer.layout.place == exec::Place::device ? buffer.layout.bytes : 0};
}

}  // namespace

Future<std::size_t> add_loop(api::Batch& batch, std::shared_ptr<GraphRecord> graph, Run run,
                             const detail::BufferView& flag, std::size_t most_rounds) {
  const Blueprint& blueprint = *graph->blueprint();
  graph->check(batch.state(), run);
  exec::Task task({.name = "while " + flag.record->layout.name + ": " + blueprint.script.name,
                   .kind = exec::Command::Kind::host});
  for (const auto* outside : {&blueprint.slots, &blueprint.captured}) {
    for (const auto& [root, footprint] : *outside) {
      const detail::BufferView& view = run.storage_of(root);
      footprint.add_uses(task, view, window_for_loop(*view.record));
    }
  }
  for (exec::Use& use : task.uses)
    use.ignores_spoilage = true;  // Each task inside looks for itself.
  add_uses(task, {flag.record.get(), flag.offset, flag.bytes}, AccessMode::read,
           window_for_loop(*flag.record));

  Loop loop{batch.state(), std::move(graph), std::move(run), flag, most_rounds};
  auto rounds = loop.rounds;
  task.command()->round = std::move(loop);
  return {batch.watch(batch.add(std::move(task))), std::move(rounds)};
}

}  // namespace replay

Future<std::size_t> Runtime::submit_loop(const View& flag, std::size_t flag_size,
                                         std::size_t most_rounds, const Graph& graph,
                                         detail::Inputs inputs) {
  const auto& record = replay::GraphRecord::checked(graph, *state_, inputs);
  const exec::Region region = api::region_of(flag, state_->executor.id(), "replay_while");
  if (flag.bytes != flag_size) {
    api::misuse("replay_while: expected one element, got ", flag.bytes / flag_size, " in buffer \"",
                region.buffer->layout.name, '"');
  }
  api::Batch batch(*state_);
  auto rounds =
      add_loop(batch, record, replay::Run(record->blueprint(), inputs), flag, most_rounds);
  batch.submit();
  return rounds;
}

}  // namespace clweave
