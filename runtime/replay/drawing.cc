// Puts a graph's plan into words.
#include <clweave/graph.h>

#include <algorithm>
#include <map>
#include <set>

#include "runtime/api/misuse.h"
#include "runtime/inspect/plan_dot.h"
#include "runtime/inspect/text.h"
#include "runtime/replay/graph_record.h"

namespace clweave {
namespace replay {
namespace {

using inspect::tally;
using std::to_string;

constexpr std::size_t kMostStepsDrawn = 1000;

std::string name_of(const Unit& unit) {
  if (unit.members.empty()) return unit.call->name;
  std::vector<std::string> names;
  for (const Call* member : unit.members) names.push_back(member->name);
  return "per_item chain of " + tally(names, ", ");
}

std::string why_alone(const Tuner::Standing& standing, plan::Node unit) {
  const Blueprint& blueprint = *standing.schedule->blueprint;
  const Unit& own = standing.schedule->lowering.units[unit];
  if (!blueprint.fused || own.call->kind != Call::Kind::launch || !own.members.empty()) return {};
  const BundleKernels::Seat& seat = blueprint.bundles.seats[unit];
  if (!own.remark.empty()) return own.remark;
  if (!seat.kernel) return seat.obstacle;
  if (!standing.is_surveyed) return "replays are still being timed";
  return standing.are_bundles_slower ? "a bundle was measured to be slower"
                                     : "by its cost, no bundle would gain";
}

inspect::PlanPicture::Step picture_of(const Tuner::Standing& standing, const Step& step) {
  const Lowering& lowering = standing.schedule->lowering;
  const Unit& first = lowering.units[step.units[0]];
  std::vector<std::string> names;
  for (const plan::Node unit : step.units) names.push_back(name_of(lowering.units[unit]));
  inspect::PlanPicture::Step picture{.label = tally(names, "\n"),
                                     .is_fused = step.bundle || !first.members.empty(),
                                     .is_on_host = first.call->kind == Call::Kind::on_host};
  if (step.bundle) {
    picture.label = "fused: " + to_string(step.units.size()) + " launches in " +
                    to_string(step.bundle->groups()) +
                    (step.bundle->groups() == 1 ? " work-group\n" : " work-groups\n") +
                    picture.label;
  } else if (picture.is_fused) {
    picture.label = "fused: " + picture.label;
  } else if (const std::string why = why_alone(standing, step.units[0]); !why.empty()) {
    picture.label += "\nalone: " + why;
  }
  return picture;
}

std::vector<std::string> notes_on_scratch(const Script& script, const Lowering& lowering) {
  std::vector<std::string> notes;
  for (const Block& block : lowering.blocks) {
    std::vector<std::string> names;
    for (const RootId tenant : block.tenants) names.push_back(script.roots[tenant].name());
    const std::string size = block.bytes == 0 ? "" : " of " + to_string(block.bytes) + " bytes";
    notes.push_back((names.size() == 1 ? "scratch" : "shared scratch") + size + ": " +
                    tally(names, ", "));
  }
  std::set<RootId> vanished;
  for (const Unit& unit : lowering.units) {
    for (const Call* member : unit.members) {
      for (const Operand& operand : member->operands) {
        if (operand.is_used() && lowering.is_private(script, operand.view.root))
          vanished.insert(operand.view.root);
      }
    }
  }
  std::vector<std::string> names;
  names.reserve(vanished.size());
  for (const RootId root : vanished) names.push_back(script.roots[root].name());
  notes.resize(std::min(notes.size(), kMostStepsDrawn / 10));
  if (!names.empty()) notes.push_back("scratch in registers: " + tally(names, ", "));
  return notes;
}

}  // namespace
}  // namespace replay

void Graph::dump_dot(std::ostream& out) const {
  if (!record_) api::misuse("dump_dot: the graph is an empty handle");
  const replay::Tuner::Standing standing = record_->tuner().standing();
  const replay::Schedule& schedule = *standing.schedule;
  const replay::Script& script = schedule.blueprint->script;
  inspect::PlanPicture picture;
  picture.title = script.name + ": " +
                  std::to_string(script.calls.size() - std::ranges::count(script.calls,
                                                                          replay::Call::Kind::join,
                                                                          &replay::Call::kind)) +
                  " tasks in " + std::to_string(schedule.steps.size()) + " steps";
  if (!schedule.blueprint->fused) picture.title += "\nFusion is off.";
  if (schedule.steps.size() > replay::kMostStepsDrawn)
    picture.title += "\nThe first " + std::to_string(replay::kMostStepsDrawn) + " are drawn.";
  picture.notes = replay::notes_on_scratch(script, schedule.lowering);

  std::vector<plan::Nodes> groups;
  for (const replay::Step& step : schedule.steps) groups.push_back(step.units);
  const plan::Dag dag = schedule.lowering.dag->contracted(groups);
  for (plan::Node node = 0; node < std::min<std::size_t>(dag.size(), replay::kMostStepsDrawn);
       ++node) {
    auto& step = picture.steps.emplace_back(replay::picture_of(standing, schedule.steps[node]));
    step.lane = schedule.guides.empty() ? 0 : schedule.guides[node].chain;
    step.follows.assign(dag.predecessors(node).begin(), dag.predecessors(node).end());
  }
  inspect::write_dot(out, picture);
}

}  // namespace clweave
