#include "runtime/replay/lowering.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "runtime/plan/scratch_sharing.h"
#include "runtime/replay/chains.h"
#include "runtime/replay/checks.h"
#include "runtime/replay/commands.h"

namespace clweave::replay {
namespace {

using plan::Node;
using plan::Nodes;

// Up to this size a fill or copy becomes a kernel, which a bundle can hold.
constexpr std::size_t kMostBytesByKernel = std::size_t{256} << 10;

// `storage(root)` names what the root's bytes are in.
template <class Storage>
plan::Dag dag_of(std::span<const Call* const> calls, Storage storage) {
  return plan::Dag::of_hazards(calls.size(), [&](Node node, std::vector<plan::Access>& accesses) {
    for (const Operand& operand : calls[node]->operands) {
      operand.for_each_access([&](graph::ByteRange bytes, AccessMode mode) {
        accesses.push_back({storage(operand.view.root), bytes, mode});
      });
    }
  });
}

// The calls in the order of their units, and the lives of the scratch that needs memory.
class ScratchSurvey {
 public:
  ScratchSurvey(const Script& script, const std::vector<Unit>& units, const Chains* chains)
      : script_(script) {
    for (const Unit& unit : units) {
      const Node first = calls.size();
      calls.insert(calls.end(), unit.calls().begin(), unit.calls().end());
      for (Node node = first; node < calls.size(); ++node) {
        for (const Operand& operand : calls[node]->operands) {
          if (operand.is_used() && script.roots[operand.view.root].kind == Root::Kind::scratch &&
              (chains == nullptr || !chains->is_private(operand.view.root))) {
            add_use(operand, node, first);
          }
        }
      }
    }
  }

  std::vector<const Call*> calls;
  std::vector<RootId> roots;
  std::vector<plan::ScratchLife> lives;

 private:
  void add_use(const Operand& operand, Node node, Node first_of_unit) {
    const Root& root = script_.roots[operand.view.root];
    const auto [known, is_new] = places_.try_emplace(operand.view.root, lives.size());
    const bool is_whole = script_.covers_root(operand);
    const std::uint64_t map =
        operand.item_bytes == 0 || !is_whole
            ? 0
            : maps_
                  .try_emplace({operand.item_bytes, operand.value,
                                std::bit_cast<std::uint64_t>(operand.type.type)},
                               maps_.size() + 1)
                  .first->second;
    if (is_new) {
      const bool has_size = script_.tape.is_constant(root.whole);
      roots.push_back(operand.view.root);
      lives.push_back({.bytes = has_size ? root.layout().bytes : 0,
                       .kind = has_size ? 0 : std::uint64_t{root.whole} + 1,
                       .first_user = node,
                       .live_from = first_of_unit,
                       .item_map = root.needs_zeros ? 0 : map});
      follows_writer_.push_back(false);
    }
    plan::ScratchLife& life = lives[known->second];
    if (life.item_map != map) life.item_map = 0;
    life.live_until = calls.size() - 1;
    // A write of the whole follows all users, and any later user follows that write.
    const bool writes_whole = is_whole && writes(operand.type.mode);
    if (writes_whole || (follows_writer_[known->second] && life.last_users.back() != node))
      life.last_users.clear();
    follows_writer_[known->second] = writes_whole;
    life.last_users.push_back(node);
  }

  const Script& script_;
  std::map<RootId, std::size_t> places_;
  std::vector<bool> follows_writer_;
  std::map<std::tuple<std::size_t, ValueId, std::uint64_t>, std::uint64_t> maps_;
};

void place_scratch(const api::State& state, const Script& script, const Chains* chains,
                   Lowering& result) {
  result.blocks.clear();
  result.block_of.assign(script.roots.size(), Lowering::kNoBlock);
  const ScratchSurvey survey(script, result.units, chains);
  if (survey.lives.empty()) return;
  const std::size_t budget = state.mapping == Mapping::serial ? 0 : state.device.global_bytes / 8;
  const auto blocks =
      plan::share_scratch(dag_of(survey.calls, std::identity()), survey.lives, budget);
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    if (blocks[index] == result.blocks.size()) result.blocks.emplace_back();
    Block& block = result.blocks[blocks[index]];
    block.tenants.push_back(survey.roots[index]);
    block.bytes = std::max(block.bytes, survey.lives[index].bytes);
    result.block_of[survey.roots[index]] = blocks[index];
  }
}

void add_zero_fills(Script& script, Lowering& result) {
  std::vector<bool> is_filled(script.roots.size());
  std::vector<Unit> units;
  for (Unit& unit : result.units) {
    for (const Call* call : unit.calls()) {
      for (const Operand& operand : call->operands) {
        const RootId id = operand.view.root;
        if (!operand.is_used() || !script.roots[id].needs_zeros || is_filled[id] ||
            result.block_of[id] == Lowering::kNoBlock)
          continue;
        is_filled[id] = true;
        const Root& root = script.roots[id];
        const bool has_words = script.tape.is_constant(root.whole)
                                   ? root.layout().bytes % 4 == 0
                                   : operand.type.type.size % 4 == 0 && operand.type.type.size != 0;
        const ValueId zero =
            has_words ? script.tape.constant_of(cl_uint{0}) : script.tape.constant_of(cl_uchar{0});
        units.push_back({&result.generated.emplace_back(
            fill_call("zero " + root.name(), script.tape, root.view(id), zero))});
      }
    }
    units.push_back(std::move(unit));
  }
  result.units = std::move(units);
}

bool suits_kernel(const Script& script, const Call& call) {
  if (call.kind != Call::Kind::fill && call.kind != Call::Kind::copy) return false;
  const std::size_t element_size = call.operands[0].type.type.size;
  if (call.kind == Call::Kind::fill
          ? element_size != 4 && element_size != 8
          : element_size % 4 != 0 || call.operands[0].view.root == call.operands[1].view.root) {
    return false;
  }
  return std::ranges::all_of(call.operands, [&](const Operand& operand) {
    const View& view = operand.view;
    return !operand.has_view() ||
           (script.roots[view.root].layout().place == exec::Place::device && !view.bounds.empty() &&
            (!script.tape.is_constant(view.span) || view.bounds.size() <= kMostBytesByKernel));
  });
}

Call as_kernel(api::State& state, Script& script, const Call& call) {
  Tape& tape = script.tape;
  const bool is_fill = call.kind == Call::Kind::fill;
  Call launch{.kind = Call::Kind::launch,
              .name = call.name,
              .operands = call.operands,
              .kernel = Fuser::of(state).own_kernel(is_fill ? "fill_words" : "copy_words"),
              .axes = 1,
              .group = detail::Extent()};
  settle_range(state.device, tape, launch,
               tape.derive_with<Span>([](Span span) { return Range(span.bytes / 4); },
                                      {call.operands[0].view.span}));
  if (!is_fill) return launch;
  const ValueId value = call.operands[1].value;
  launch.operands.pop_back();
  for (const std::size_t half : {0, 1}) {
    const ValueId word =
        tape.size_of(value) == 4
            ? value
            : tape.derive_with<std::array<cl_uint, 2>, std::size_t>(
                  [](std::array<cl_uint, 2> words, std::size_t index) { return words[index]; },
                  {value, tape.constant_of(half)});
    launch.operands.push_back(
        {{.kind = Operand::Kind::value, .type = detail::value_type_of<cl_uint>()}, word});
  }
  return launch;
}

void make_units(const Script& script, const Chains* chains, Lowering& result) {
  result.units.clear();
  result.generated.clear();
  if (chains == nullptr) {
    for (const Call& call : script.calls) result.units.push_back({&call});
    return;
  }
  for (const Nodes& group : chains->groups()) {
    Unit& unit = result.units.emplace_back(Unit{&script.calls[group[0]]});
    if (group.size() == 1) unit.remark = chains->remark(group[0]);
    for (std::size_t index = 0; index < group.size() && group.size() > 1; ++index)
      unit.members.push_back(&script.calls[group[index]]);
  }
}

}  // namespace

void lower(api::State& state, Script& script, bool fuses, Lowering& result) {
  std::vector<const Call*> calls;
  std::optional<Chains> chains;
  if (fuses) {
    for (const Call& call : script.calls) calls.push_back(&call);
    chains.emplace(state, script, dag_of(calls, std::identity()));
  }
  do {
    make_units(script, chains ? &*chains : nullptr, result);
    place_scratch(state, script, chains ? &*chains : nullptr, result);
  } while (chains && !chains->build(result));
  add_zero_fills(script, result);

  const bool has_launch = std::ranges::count(script.calls, Call::Kind::launch, &Call::kind) != 0;
  calls.clear();
  for (Unit& unit : result.units) {
    if (fuses && has_launch && suits_kernel(script, *unit.call)) {
      unit.call = &result.generated.emplace_back(as_kernel(state, script, *unit.call));
    }
    calls.push_back(unit.call);
  }
  result.dag = dag_of(calls, [&](RootId root) { return result.storage_of(root); });
}

}  // namespace clweave::replay
