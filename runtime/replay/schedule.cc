#include "runtime/replay/schedule.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/inspect/text.h"
#include "runtime/replay/run.h"

namespace clweave::replay {
namespace {

using plan::Duration;
using plan::Node;
using std::chrono::microseconds;

// A timed launch takes about this long even if its kernel does nothing.
constexpr Duration kEmptyLaunch = microseconds(6);
// A row takes this long on a GPU for each pass of the work-group over its range.
constexpr Duration kPass(200);
// A launch is too small a part of a longer kernel that is spread over the device already.
constexpr Duration kLongestSpread = microseconds(100);

std::size_t ceiling(std::size_t count, std::size_t each) {
  return std::max<std::size_t>((count + each - 1) / each, 1);
}

std::size_t groups_of(const opencl::Device& device, const Call& call, std::size_t items) {
  const bool is_given = call.group && call.group->dimensions != 0;
  return ceiling(items, is_given ? call.group->count() : device.max_group_size);
}

bool is_fixed(const Script& script, const Call& call) {
  return call.kind == Call::Kind::launch && script.tape.is_constant(call.range) &&
         std::ranges::all_of(call.operands, [&](const Operand& operand) {
           if (operand.type.kind == Operand::Kind::value)
             return script.tape.is_constant(operand.value);
           return !operand.is_used() ||
                  (script.tape.is_constant(operand.view.span) &&
                   script.roots[operand.view.root].kind == Root::Kind::captured);
         });
}

bool is_certain(const Script& script, const Call& call) {
  if (call.kind != Call::Kind::launch || call.kernel->has_rare_buffers || call.device) return false;
  return std::ranges::none_of(call.operands, [&](const Operand& operand) {
    return operand.type.kind == Operand::Kind::extra ||
           (operand.is_used() && operand.view.span != script.roots[operand.view.root].whole);
  });
}

std::string label_for(const Lowering& lowering, const Step& step) {
  if (!step.bundle && lowering.units[step.units[0]].members.empty()) return {};
  std::vector<std::string> names;
  for (const Node unit : step.units) {
    for (const Call* call : lowering.units[unit].calls()) names.push_back(call->name);
  }
  return "fused: " + inspect::tally(names, ", ");
}

void prepare_fixed_launches(api::State& state, Schedule& schedule) {
  Run run(schedule.blueprint);
  for (Step& step : schedule.steps) {
    const Call& call = *schedule.lowering.units[step.units[0]].call;
    step.is_certain = !step.bundle && is_certain(schedule.blueprint->script, call);
    if (!(step.bundle ? step.bundle->is_fixed() : is_fixed(schedule.blueprint->script, call)))
      continue;
    std::optional<api::Batch> copies;  // Such a launch is made again for each replay.
    const auto task =
        step.bundle ? step.bundle->task_for(state, run) : run.launch_for(state, call, copies);
    if (task) step.fixed = schedule.fixed.add(*task);
  }
}

plan::BundleCandidate candidate_for(const opencl::Device& device, const Blueprint& blueprint,
                                    const Costs& costs, Node unit, Daring daring) {
  const Call& call = *blueprint.fused->units[unit].call;
  const BundleKernels::Seat& seat = blueprint.bundles.seats[unit];
  const std::size_t items = costs.items[unit];
  if (!seat.kernel || items > BundleKernels::kMostItems)
    return {.kernel = {},
            .in_one_group = {},
            .inputs = {},
            .runs_on_host = call.kind == Call::Kind::on_host};
  const fuse::BundleText& text = blueprint.bundles.kernels[*seat.kernel].text;
  const bool cooperates = text.variants[seat.variant].kernel->cooperates;
  const std::size_t groups = groups_of(device, call, items);
  const std::size_t passes = device.is_cpu ? 1 : ceiling(items, text.group_size);
  const std::size_t slowdown = std::max(passes, std::min(groups, device.compute_units));
  const Duration overhead = daring == Daring::folds_all_light ? 2 * kEmptyLaunch : kEmptyLaunch;
  const Duration work = std::max(costs.times[unit] - overhead, Duration());
  const Duration in_one =
      slowdown * work + (device.is_cpu ? Duration(50 + items / 4) : Duration(passes * kPass));

  plan::BundleCandidate candidate{seat.kernel, {}, seat.inputs};
  if ((groups == 1 && passes == 1) ||
      (daring != Daring::keeps_groups && !cooperates && in_one <= work + plan::kLaunchCost)) {
    candidate.in_one_group = in_one;
  } else if ((text.group_size == 1 && !cooperates) || work > kLongestSpread) {
    candidate.kernel.reset();
  }
  return candidate;
}

}  // namespace

Costs::Costs(const Script& script, const Lowering& lowering, Duration guess)
    : times(lowering.units.size(), guess) {
  for (const Unit& unit : lowering.units) {
    const Call& call = *unit.call;
    const bool is_known = call.kind == Call::Kind::launch && script.tape.is_constant(call.range);
    if (call.kind == Call::Kind::join) times[items.size()] = {};
    items.push_back(is_known ? script.tape.get<SettledRange>(call.range).items : 1024);
  }
}

std::shared_ptr<const Schedule> Schedule::in_order(
    api::State& state, const std::shared_ptr<const Blueprint>& blueprint,
    const Lowering& lowering) {
  auto schedule = std::make_shared<Schedule>(Schedule{blueprint, lowering});
  for (Node unit = 0; unit < lowering.units.size(); ++unit) {
    Step& step = schedule->steps.emplace_back(Step{{unit}});
    step.label = label_for(lowering, step);
  }
  prepare_fixed_launches(state, *schedule);
  return schedule;
}

std::shared_ptr<const Schedule> Schedule::planned(api::State& state,
                                                  const std::shared_ptr<const Blueprint>& blueprint,
                                                  const Lowering& lowering,
                                                  const std::vector<plan::Bundle>& bundles,
                                                  const Costs& costs) {
  std::vector<Step> steps;
  std::vector<plan::Nodes> groups;
  std::vector<plan::TaskCost> step_costs;
  plan::Nodes ranks;
  for (const plan::Bundle& bundle : bundles) {
    Step& step = steps.emplace_back();
    Duration time{};
    for (const plan::Nodes& strand : bundle) {
      step.units.insert(step.units.end(), strand.begin(), strand.end());
      Duration sum = kEmptyLaunch;
      for (const Node unit : strand) sum += std::max(costs.times[unit] - kEmptyLaunch, kPass);
      time = std::max(time, sum);
    }
    std::ranges::sort(step.units);
    const Node first = step.units[0];
    std::size_t width = groups_of(state.device, *lowering.units[first].call, costs.items[first]);
    if (step.units.size() > 1) {
      auto launch = std::make_unique<BundleLaunch>(state, blueprint->script, lowering,
                                                   blueprint->bundles, bundle, costs.items);
      launch->magnitude = 4 * std::bit_width(static_cast<std::uint64_t>(time.count()));
      width = launch->groups();
      step.bundle = std::move(launch);
    }
    groups.push_back(step.units);
    step_costs.push_back({time, width < state.device.compute_units});
    ranks.push_back(first);
  }
  auto schedule = std::make_shared<Schedule>(Schedule{blueprint, lowering});
  schedule->guides = plan::cover_with_chains(lowering.dag->contracted(groups), step_costs, ranks);
  for (const plan::Guide& guide : schedule->guides) {
    Step& step = schedule->steps.emplace_back(std::move(steps[guide.task]));
    step.label = label_for(lowering, step);
  }
  prepare_fixed_launches(state, *schedule);
  return schedule;
}

std::vector<plan::Bundle> no_bundles(const Lowering& lowering) {
  std::vector<plan::Bundle> bundles;
  for (Node unit = 0; unit < lowering.units.size(); ++unit) bundles.push_back({{unit}});
  return bundles;
}

std::vector<plan::Bundle> choose_bundles(const api::State& state, const Blueprint& blueprint,
                                         const Costs& costs, Daring daring) {
  std::vector<plan::BundleCandidate> candidates;
  for (Node unit = 0; unit < blueprint.fused->units.size(); ++unit) {
    candidates.push_back(candidate_for(state.device, blueprint, costs, unit, daring));
  }
  std::vector<plan::BundleKernel> kernels;
  for (const BundleKernels::Kernel& kernel : blueprint.bundles.kernels)
    kernels.push_back({kernel.text.buffers, kernel.text.live_words});
  return plan::find_bundles(*blueprint.fused->dag, candidates, kernels, state.device.compute_units);
}

}  // namespace clweave::replay
