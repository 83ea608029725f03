#include "runtime/replay/chain_launch.h"

#include <algorithm>
#include <map>
#include <set>

#include "runtime/opencl/number_types.h"
#include "runtime/replay/commands.h"

namespace clweave::replay {
namespace {

using fuse::ChainText;
using fuse::Passing;

// A built-in name where there is one, which spares the build a probe for the program's own types.
std::string type_name_of(const opencl::Parameter& parameter) {
  return parameter.type.kind == detail::NumberKind::none ? parameter.type_name
                                                         : opencl::describe(parameter.type);
}

class ChainBuilder {
 public:
  ChainBuilder(Script& script, const Lowering& lowering) : script_(script), lowering_(lowering) {}

  void add(const Call& member, const fuse::KernelCode& kernel) {
    first_of_member_ = result_.call.operands.size();
    ChainText::Call call{&kernel, {}};
    for (std::size_t index = 0; index < member.operands.size(); ++index) {
      call.arguments.push_back(argument_for(member.operands[index],
                                            member.kernel->kernel.signature().parameters[index]));
    }
    result_.text.calls.push_back(std::move(call));
    // The other members accept any group.
    if (result_.text.calls.size() == 1 || kernel.sees_groups) leader_ = &member;
  }

  ChainLaunch finish() {
    Call& call = result_.call;
    call.range = leader_->range;
    call.axes = leader_->axes;
    call.group = leader_->group.value_or(detail::Extent());
    if (!leader_->group) {
      // The chain may need more registers than a group of the given size can have.
      call.range = script_.tape.derive_with<SettledRange>(
          [](SettledRange range) {
            range.grid.local = {};
            return range;
          },
          {call.range});
    }
    result_.text.group = *call.group;
    result_.text.has_one_dimension = call.axes == 1;
    for (std::size_t index = 0; index < result_.text.parameters.size(); ++index) {
      if (result_.text.parameters[index].passing != Passing::pointer) continue;
      result_.text.parameters[index].is_restrict =
          passed_on_.contains(index) && has_no_other_name(call.operands[index]);
      result_.has_restrict |= result_.text.parameters[index].is_restrict;
      Operand offset = value_operand(script_.tape, script_.tape.constant_of(cl_ulong{0}));
      offset.type.type = detail::value_type_of<cl_ulong>();
      call.operands.push_back(offset);
    }
    return std::move(result_);
  }

 private:
  ChainText::Argument argument_for(const Operand& operand, const opencl::Parameter& parameter) {
    const Passing passing = passing_of(operand, parameter);
    const ChainText::Type type{result_.text.calls.size(), type_name_of(parameter)};
    if (passing == Passing::null_pointer) return {passing};
    if (passing == Passing::value) return {passing, parameter_for(operand, {passing, type})};
    if (passing == Passing::local_pointer) return {passing, parameter_for(operand, {passing})};
    const RootId root = operand.view.root;
    if (operand.is_used() && lowering_.is_private(script_, root)) {
      const std::size_t elements = operand.item_bytes / parameter.type.size;
      const auto [known, is_new] = variables_.try_emplace(root, variables_.size());
      if (is_new) result_.text.variables.push_back({type, elements});
      // The widest type among the members has the alignment for all.
      ChainText::Variable& variable = result_.text.variables[known->second];
      if (elements < variable.count) variable = {type, elements};
      return {passing, known->second, elements};
    }
    return {passing, parameter_for(operand, {Passing::pointer, {}, parameter.alignment()}), 0,
            type.name};
  }

  [[nodiscard]] bool is_same(const Operand& a, const Operand& b) const {
    if (a.type.kind != b.type.kind) return false;
    if (a.type.kind == Operand::Kind::value)
      return a.value == b.value && a.type.type == b.type.type &&
             a.type.type.kind != detail::NumberKind::none;
    return a.type.kind == Operand::Kind::buffer && a.is_used() && b.is_used() &&
           lowering_.storage_of(a.view.root) == lowering_.storage_of(b.view.root) &&
           a.view.span == b.view.span;
  }

  // One parameter for each value and each view, so that the compiler sees that they are the same.
  std::size_t parameter_for(const Operand& operand, const ChainText::Parameter& parameter) {
    std::vector<Operand>& operands = result_.call.operands;
    const auto known = std::ranges::find_if(
        operands, [&](const Operand& other) { return is_same(operand, other); });
    const std::size_t index = known - operands.begin();
    if (known == operands.end()) {
      operands.push_back(operand);
      result_.text.parameters.push_back(parameter);
    } else if (operand.is_used()) {
      if (known->view.root != operand.view.root) passed_on_.insert(index);
      const bool is_overwritten_before =
          known->type.mode == AccessMode::overwrite && index < first_of_member_;
      if (!is_overwritten_before && known->type.mode != operand.type.mode) {
        known->type.mode = AccessMode::read_write;
      }
      std::size_t& alignment = result_.text.parameters[index].alignment;
      alignment = std::max(alignment, parameter.alignment);
    }
    return index;
  }

  [[nodiscard]] bool has_no_other_name(const Operand& operand) const {
    const auto has_same_storage = [&](const Operand& other) {
      return other.is_used() &&
             lowering_.storage_of(other.view.root) == lowering_.storage_of(operand.view.root);
    };
    return std::ranges::count_if(result_.call.operands, has_same_storage) == 1;
  }

  Script& script_;
  const Lowering& lowering_;
  ChainLaunch result_{{}, {Call::Kind::launch, {}}};
  const Call* leader_ = nullptr;
  std::size_t first_of_member_ = 0;  // Of the parameters that the member at hand has added.
  std::map<RootId, std::size_t> variables_;
  // Parameters that serve several scratch buffers. With `restrict`, the compiler drops the stores
  // of one that the next overwrites.
  std::set<std::size_t> passed_on_;
};

}  // namespace

ChainLaunch plan_chain_launch(Script& script, const Lowering& lowering,
                              std::span<const Call* const> members,
                              std::span<const fuse::KernelCode* const> kernels) {
  ChainBuilder builder(script, lowering);
  for (std::size_t index = 0; index < members.size(); ++index)
    builder.add(*members[index], *kernels[index]);
  return builder.finish();
}

}  // namespace clweave::replay
