#include "runtime/replay/chains.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "runtime/plan/item_chains.h"
#include "runtime/replay/chain_launch.h"

namespace clweave::replay {
namespace {

using plan::Node;
using plan::Nodes;

// A longer chain is cut, and the pieces of a repetitive one share their code.
constexpr std::size_t kMostMembers = 32;
// Bounds the time that a recording spends on building chains.
constexpr std::size_t kMostGeneratedCalls = 1024;
// For one item of a chain. A CPU driver keeps this for a whole work-group on a thread's stack.
constexpr std::size_t kMostPrivateBytes = 512;
constexpr const char* kDraftName = "clweave_chain_draft";

const opencl::Parameter& parameter_of(const Call& call, std::size_t index) {
  return call.kernel->kernel.signature().parameters[index];
}

// Otherwise a compiler may take the two never to be the same memory.
bool may_alias(detail::ValueType a, detail::ValueType b) {
  const auto aliases_all = [](detail::ValueType type) {
    return type.size != 0 && (!type.is_number() || type.size == 1);
  };
  return (a == b && a.size != 0) || aliases_all(a) || aliases_all(b);
}

}  // namespace

bool have_same_items(const Operand& a, const Operand& b) {
  const bool have_same_start = a.view.is_exact && b.view.is_exact
                                   ? a.view.bounds.begin == b.view.bounds.begin
                                   : a.view.span == b.view.span;
  return a.item_bytes != 0 && a.item_bytes == b.item_bytes && a.value == b.value && have_same_start;
}

Chains::Chains(api::State& state, Script& script, const plan::Dag& dag)
    : state_(state),
      script_(script),
      calls_(script.calls.size()),
      is_private_(script.roots.size()) {
  for (Node node = 0; node < dag.size(); ++node) {
    const Call& call = script.calls[node];
    const bool is_connected = !dag.predecessors(node).empty() || dag.successor_count(node) != 0;
    if (!is_connected ||
        std::ranges::all_of(call.operands, std::logical_not(), &Operand::item_bytes))
      continue;
    calls_[node] = Fuser::of(state).inspect(call, script);
    if (calls_[node].kernel != nullptr && calls_[node].kernel->casts_pointers) {
      calls_[node] = {.obstacle = "it casts a pointer to another type"};
    }
  }
  const std::size_t wide = state.device.compute_units * state.device.max_group_size;
  groups_ = plan::find_item_chains(
      dag, {[this](Node task, const Nodes& others) { return may_join(task, others); },
            [&](Node task) {
              const ValueId range = script.calls[task].range;
              return calls_[task].kernel != nullptr && script.tape.is_constant(range) &&
                     script.tape.get<SettledRange>(range).items >= wide;
            }});
  find_private_scratch();
}

bool Chains::may_join(Node task, const Nodes& others) const {
  if (calls_[task].kernel == nullptr || others.size() >= kMostMembers) return false;
  Nodes members = others;
  members.push_back(task);
  for (const Node other : others) {
    if (calls_[other].kernel == nullptr ||
        calls_[other].program->flags_and_pragmas != calls_[task].program->flags_and_pragmas ||
        !may_share_items(other, task)) {
      return false;
    }
  }
  // The local memory of two would add up, and a barrier would have to part them.
  const auto cooperates = [&](Node member) { return calls_[member].kernel->cooperates; };
  return std::ranges::count_if(members, cooperates) <= 1 && have_one_range(members) &&
         fit_in_arguments(members);
}

bool Chains::have_one_range(const Nodes& members) const {
  const auto sees_groups = [&](Node member) { return calls_[member].kernel->sees_groups; };
  const auto choosy = std::ranges::find_if(members, sees_groups);
  const ValueId range = script_.calls[choosy != members.end() ? *choosy : members[0]].range;
  const Tape& tape = script_.tape;
  return std::ranges::all_of(members, [&](Node member) {
    const ValueId own = script_.calls[member].range;
    if (own == range) return true;
    if (sees_groups(member) || !tape.is_constant(own) || !tape.is_constant(range)) return false;
    const auto a = tape.get<SettledRange>(own);
    const auto b = tape.get<SettledRange>(range);
    return a.given == b.given && a.grid.global == b.grid.global &&
           a.grid.offset.values == b.grid.offset.values;
  });
}

// Every hazard between the two, write-after-read too, must stay within each work-item.
bool Chains::may_share_items(Node first, Node second) const {
  const Call& one = script_.calls[first];
  const Call& two = script_.calls[second];
  for (std::size_t i = 0; i < one.operands.size(); ++i) {
    for (std::size_t j = 0; j < two.operands.size(); ++j) {
      const Operand& a = one.operands[i];
      const Operand& b = two.operands[j];
      const bool is_hazard = a.view.root == b.view.root && a.is_used() && b.is_used() &&
                             a.view.bounds.overlaps(b.view.bounds) &&
                             (writes(a.type.mode) || writes(b.type.mode));
      if (is_hazard && !(have_same_items(a, b) &&
                         may_alias(parameter_of(one, i).type, parameter_of(two, j).type)))
        return false;
    }
  }
  return true;
}

bool Chains::fit_in_arguments(const Nodes& members) const {
  // A pointer and its offset. Values count twice, for the padding that may come before them.
  constexpr std::size_t kPointerBytes = 16;
  const auto bytes_of = [](const Operand& operand) {
    return operand.type.kind == Operand::Kind::value ? 2 * operand.type.type.size : kPointerBytes;
  };
  std::size_t bytes = 0;
  for (const Node member : members) {
    for (const Operand& operand : script_.calls[member].operands) bytes += bytes_of(operand);
  }
  if (bytes <= state_.device.max_argument_bytes) return true;

  std::set<std::tuple<bool, std::uint64_t, ValueId>> seen;
  for (const Node member : members) {
    for (const Operand& operand : script_.calls[member].operands) {
      const bool is_buffer = operand.type.kind == Operand::Kind::buffer && operand.is_used();
      const bool is_number =
          operand.type.kind == Operand::Kind::value && operand.type.type.is_number();
      const auto key =
          is_buffer
              ? std::tuple(true, std::uint64_t{operand.view.root}, operand.view.span)
              : std::tuple(false, std::bit_cast<std::uint64_t>(operand.type.type), operand.value);
      if ((is_buffer || is_number) && !seen.insert(key).second) bytes -= bytes_of(operand);
    }
  }
  return bytes <= state_.device.max_argument_bytes;
}

bool Chains::may_be_private(Node node, std::size_t index) const {
  const Call& call = script_.calls[node];
  const Operand& operand = call.operands[index];
  const std::size_t element_size = parameter_of(call, index).type.size;
  if (operand.item_bytes == 0 || element_size == 0 || operand.item_bytes % element_size != 0) {
    return false;
  }
  // In several dimensions, an item's elements are told apart by a remainder.
  const Tape& tape = script_.tape;
  const bool has_whole_items_in_row =
      tape.is_constant(operand.value) &&
      tape.get<std::size_t>(operand.value) % operand.item_bytes == 0;
  return (operand.item_bytes == element_size || has_whole_items_in_row) &&
         calls_[node].kernel->only_indexes(index);
}

void Chains::find_private_scratch() {
  std::vector<std::pair<const Nodes*, const Operand*>> first_uses(script_.roots.size());
  for (const Nodes& group : groups_) {
    for (const Node node : group) {
      const std::vector<Operand>& operands = script_.calls[node].operands;
      for (std::size_t index = 0; index < operands.size(); ++index) {
        const RootId root = operands[index].view.root;
        if (!operands[index].is_used() || script_.roots[root].kind != Root::Kind::scratch) continue;
        auto& [first_group, first] = first_uses[root];
        if (first == nullptr) {
          first_uses[root] = {&group, &operands[index]};
          is_private_[root] = group.size() > 1;
        }
        is_private_[root] = is_private_[root] && first_group == &group &&
                            have_same_items(*first, operands[index]) && may_be_private(node, index);
      }
    }
  }
  std::map<const Nodes*, std::size_t> bytes;
  for (RootId root = 0; root < first_uses.size(); ++root) {
    const auto& [group, use] = first_uses[root];
    if (!is_private_[root]) continue;
    is_private_[root] = bytes[group] + use->item_bytes <= kMostPrivateBytes;
    if (is_private_[root]) bytes[group] += use->item_bytes;
  }
}

// If it `tries_again`, chains that had private scratch lose only that.
void Chains::give_up(const Nodes& first_members, const std::string& why, bool tries_again) {
  const std::set<Node> firsts(first_members.begin(), first_members.end());
  bool had_private = false;
  std::vector<Nodes> parted;
  for (const Nodes& group : groups_) {
    if (!firsts.contains(group[0])) {
      parted.push_back(group);
      continue;
    }
    for (const Node member : group) {
      parted.push_back({member});
      calls_[member].obstacle = why;
      for (const Operand& operand : script_.calls[member].operands) {
        if (!operand.is_used()) continue;
        had_private = had_private || is_private_[operand.view.root];
        is_private_[operand.view.root] = false;
      }
    }
  }
  if (!had_private || !tries_again) groups_ = std::move(parted);
}

bool Chains::build(Lowering& lowering) {
  struct Build {
    const ProgramCode* like;
    std::string text = {};
    std::map<std::string, std::string> names = {};  // By draft.
    std::vector<Call*> calls = {};
    Nodes first_members = {};
  };
  std::map<std::pair<std::string, std::string>, Build> builds;
  std::size_t generated_calls = 0;
  Nodes left_over;
  for (Unit& unit : lowering.units) {
    if (unit.members.empty()) continue;
    std::vector<const fuse::KernelCode*> kernels;
    for (const Call* member : unit.members)
      kernels.push_back(calls_[member - script_.calls.data()].kernel);
    const Node first = unit.members[0] - script_.calls.data();
    ChainLaunch launch = plan_chain_launch(script_, lowering, unit.members, kernels);
    const ProgramCode* program = calls_[first].program;
    Build& build = builds.try_emplace(program->flags_and_pragmas, Build{program}).first->second;
    const std::string draft = launch.text.write(kDraftName);
    if (!build.names.contains(draft)) {
      if (generated_calls >= kMostGeneratedCalls) {
        left_over.push_back(first);
        continue;
      }
      generated_calls += kernels.size();
      const std::string name = "clweave_chain_" + std::to_string(build.names.size());
      build.names[draft] = name;
      build.text += launch.text.write(name);
    }
    launch.call.name = build.names[draft];
    unit.call = build.calls.emplace_back(&lowering.generated.emplace_back(std::move(launch.call)));
    unit.has_restrict = launch.has_restrict;
    build.first_members.push_back(first);
  }
  if (!left_over.empty()) {
    give_up(left_over, "the recording has too many different chains", false);
    return false;
  }

  for (auto& [family, build] : builds) {
    try {
      const auto program = Fuser::of(state_).build(*build.like, build.text);
      for (Call* call : build.calls) call->kernel = find_kernel(program, call->name);
    } catch (const Error& error) {
      give_up(build.first_members, "its chain did not build: " + opencl::build_failure(error),
              true);
      return false;
    }
  }
  return true;
}

}  // namespace clweave::replay
