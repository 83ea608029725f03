#include "runtime/replay/blueprint.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "runtime/api/slice_arguments.h"

namespace clweave::replay {
namespace {

// A twin that was left to the first replay would stall it.
void build_twins(api::State& state, const Call& call) {
  if (call.kind != Call::Kind::launch || call.kernel->takes_offsets) return;
  const std::vector<opencl::Parameter>& parameters = call.kernel->kernel.signature().parameters;
  bool loads = false;
  bool needs_offsets = false;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const Operand& operand = call.operands[index];
    if (!operand.is_used()) continue;
    loads = loads || parameters[index].kind == opencl::Parameter::Kind::value;
    needs_offsets = needs_offsets || !operand.view.is_exact ||
                    operand.view.bounds.begin % state.device.alignment != 0;
  }
  if (loads || needs_offsets) api::twin_of(state, *call.kernel, loads);
}

}  // namespace

Blueprint::Blueprint(api::State& state, Script recorded) : script(std::move(recorded)) {
  lower(state, script, false, plain);
  if (state.mapping != Mapping::serial && state.settings.fusion != Fusion::never) {
    lower(state, script, true, fused.emplace());
    bundles = build_bundle_kernels(state, script, *fused);
  }
  for (const Unit& unit : (fused ? *fused : plain).units) build_twins(state, *unit.call);

  std::map<RootId, FootprintSum> sums;
  std::set<ValueId> spans;
  for (const Call& call : script.calls) {
    if (call.kind == Call::Kind::join) continue;
    for (const Operand& operand : call.operands) {
      if (!operand.is_used()) continue;
      if (!script.tape.is_constant(operand.view.span)) spans.insert(operand.view.span);
      if (script.roots[operand.view.root].kind != Root::Kind::scratch)
        sums[operand.view.root].add(operand, false);
    }
  }
  changing_spans.assign(spans.begin(), spans.end());
  for (const auto& [root, sum] : sums) {
    (script.roots[root].kind == Root::Kind::slot ? slots : captured).push_back({root, sum.total()});
  }
  std::ranges::sort(captured, {}, [&](const Outside& outside) {
    return script.roots[outside.root].handle.record.get();
  });
}

}  // namespace clweave::replay
