#include "runtime/replay/fuser.h"

#include <algorithm>

#include "runtime/api/devices.h"

namespace clweave::replay {
namespace {

using opencl::Parameter;

constexpr std::size_t kMostRecentPrograms = 64;

constexpr const char* kOwnKernels = R"(
kernel void fill_words(global uint* to, uint low, uint high) {
  to[get_global_id(0)] = get_global_id(0) % 2 == 0 ? low : high;
}
kernel void copy_words(global const uint* from, global uint* to) {
  to[get_global_id(0)] = from[get_global_id(0)];
})";

ProgramCode read_code(api::State& state, const exec::ProgramRecord& program) {
  ProgramCode code;
  const opencl::Program& built = program.built;
  const auto [obstacle, outline, flags] =
      opencl::read_text(state.device, state.cache, built.source, built.snapshot);
  if (!obstacle.empty()) return {obstacle};
  code.flags_and_pragmas = {flags, outline->settings};
  code.fingerprint = built.snapshot->fingerprint;
  for (const exec::KernelRecord& kernel : program.kernels) {
    const opencl::Signature& signature = kernel.kernel.signature();
    code.kernels.try_emplace(
        signature.name, outline, signature.name,
        std::ranges::count(signature.parameters, Parameter::Kind::constant, &Parameter::kind) != 0);
  }
  return code;
}

std::string obstacle_among_arguments(const Call& call, const Script& script) {
  const std::vector<Parameter>& parameters = call.kernel->kernel.signature().parameters;
  if (call.operands.size() != parameters.size()) return "it has an access that is no argument";
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const Operand& operand = call.operands[index];
    const Parameter& parameter = parameters[index];
    if (!parameter.is_pointer() && parameter.kind != Parameter::Kind::value)
      return "it takes an image or a sampler";
    if (parameter.kind == Parameter::Kind::value && parameter.type.size == 0)
      return "the size of an argument is not known";
    if (!operand.is_used()) continue;
    if (operand.view.bounds.empty()) return "it has an empty buffer";
    if (operand.view.bounds.begin % parameter.alignment() != 0) {
      return "a slice of " + script.roots[operand.view.root].name() +
             " is not aligned for its type";
    }
  }
  return {};
}

}  // namespace

Fuser& Fuser::of(api::State& state) {
  std::call_once(state.fuser_made, [&] { state.fuser = std::make_shared<Fuser>(state); });
  return *state.fuser;
}

const ProgramCode& Fuser::code_of(exec::ProgramRecord& program) {
  std::call_once(program.code_read, [&] {
    program.code = std::make_shared<const ProgramCode>(read_code(state_, program));
  });
  return *program.code;
}

Fusible Fuser::inspect(const Call& call, const Script& script) {
  if (call.device && state_.devices.size() > 1) return {.obstacle = "it is pinned to a device"};
  const ProgramCode& program = code_of(call.kernel->program);
  if (!program.obstacle.empty()) return {.obstacle = program.obstacle};
  const fuse::KernelCode& kernel = program.kernels.at(call.kernel->kernel.signature().name);
  std::string obstacle =
      kernel.obstacle.empty() ? obstacle_among_arguments(call, script) : kernel.obstacle;
  if (!obstacle.empty()) return {.obstacle = std::move(obstacle)};
  if (kernel.has_local_variables && !state_.device.quirks.calls_kernels_with_locals) {
    return {.obstacle =
                "this driver may mishandle the local variables of a kernel that another calls"};
  }
  if (kernel.sees_groups && (!call.group || call.group->dimensions == 0)) {
    return {.obstacle = "it depends on its work-groups, whose size is not fixed with .local"};
  }
  return {&program, &kernel};
}

std::shared_ptr<exec::ProgramRecord> Fuser::compile(const opencl::Source& source,
                                                    bool takes_offsets) {
  const std::string key = opencl::hash_of(source.text) + source.options;
  std::unique_lock lock(mutex_);
  if (const auto known = recent_.find(key); known != recent_.end()) return known->second;
  lock.unlock();
  auto program = keep_program(state_, opencl::compile(state_.device, state_.cache, source),
                              /*is_generated=*/takes_offsets);
  for (exec::KernelRecord& kernel : program->kernels) kernel.takes_offsets = takes_offsets;
  lock.lock();
  if (recent_.size() == kMostRecentPrograms) recent_.erase(recent_.begin());
  return recent_[key] = std::move(program);
}

std::shared_ptr<exec::ProgramRecord> Fuser::build(const ProgramCode& like,
                                                  const std::string& text) {
  const auto& [flags, pragmas] = like.flags_and_pragmas;
  return compile({pragmas + text, flags + " -w"}, true);
}

std::shared_ptr<exec::KernelRecord> Fuser::own_kernel(const std::string& name) {
  return find_kernel(compile({kOwnKernels, ""}, false), name);
}

fuse::Passing passing_of(const Operand& operand, const Parameter& parameter) {
  if (operand.type.kind == Operand::Kind::value) return fuse::Passing::value;
  if (operand.type.kind == Operand::Kind::local) return fuse::Passing::local_pointer;
  if (operand.type.kind == Operand::Kind::null_pointer) return fuse::Passing::null_pointer;
  if (!operand.is_used()) return fuse::Passing::placeholder;
  return parameter.kind == Parameter::Kind::value ? fuse::Passing::loaded_value
                                                  : fuse::Passing::pointer;
}

}  // namespace clweave::replay
