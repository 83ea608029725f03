#include "runtime/replay/bundle_kernels.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "runtime/replay/bundle_launch.h"
#include "runtime/replay/fuser.h"

namespace clweave::replay {
namespace {

using fuse::Passing;
using fuse::Variant;
using plan::Node;
using plan::Nodes;

// These bound the time that a recording spends on builds.
constexpr std::size_t kMostVariants = 64;
constexpr std::size_t kMostKernels = 8;
// Each costs a launch about 0.3 µs on NVIDIA.
constexpr std::size_t kMostBuffers = 128;
constexpr std::size_t kMostLiveWords = 32;
// What a bundle keeps of local memory for its own arrays.
constexpr std::size_t kOwnLocalBytes = 2048;
constexpr const char* kName = "clweave_bundle";

std::size_t rounded_up(std::size_t count, std::size_t step) {
  return (count + step - 1) / step * step;
}

class Builder {
 public:
  Builder(api::State& state, const Script& script, const Lowering& lowering)
      : state_(state),
        device_(state.device),
        script_(script),
        lowering_(lowering),
        code_(lowering.units.size()) {
    result.seats.resize(lowering.units.size());
    Nodes small;
    for (Node unit = 0; unit < lowering.units.size(); ++unit) {
      if (is_small_launch(unit)) small.push_back(unit);
    }
    if (small.size() < 2) return;
    // By family, then by the size of the group that they need, which is 0 for any.
    std::map<std::pair<std::string, std::string>, std::map<std::size_t, Nodes>> families;
    for (const Node unit : small) {
      if (!inspect(unit)) continue;
      const std::size_t group = code_[unit].kernel->cooperates ? call_of(unit).group->count() : 0;
      families[code_[unit].program->flags_and_pragmas][group].push_back(unit);
    }
    for (auto& [family, by_group] : families) {
      join_largest_class(by_group);
      for (auto& [group, units] : by_group)
        add_kernel(group != 0 ? group : best_group_for(units), units);
    }
  }

  BundleKernels result;

 private:
  [[nodiscard]] const Call& call_of(Node unit) const { return *lowering_.units[unit].call; }

  bool is_small_launch(Node unit) {
    const Call& call = call_of(unit);
    if (call.kind != Call::Kind::launch) return false;
    if (!script_.tape.is_constant(call.range)) return true;
    const auto range = script_.tape.get<SettledRange>(call.range);
    if (range.items > BundleKernels::kMostItems || !fits_in_row(range))
      result.seats[unit].obstacle = "it is large";
    return range.items != 0 && result.seats[unit].obstacle.empty();
  }

  bool inspect(Node unit) {
    const Call& call = call_of(unit);
    Fusible& code = code_[unit] = Fuser::of(state_).inspect(call, script_);
    if (lowering_.units[unit].has_restrict) code.obstacle = "its scratch stays in memory";
    if (code.obstacle.empty() && code.kernel->cooperates && !script_.tape.is_constant(call.range)) {
      code.obstacle = "it has barriers or local memory, and a range that changes";
    }
    for (const Operand& operand : call.operands) {
      if (operand.is_used() && operand.view.bounds.begin > std::numeric_limits<cl_uint>::max()) {
        code.obstacle = "a slice starts beyond 4 GiB";
      }
    }
    result.seats[unit].obstacle = code.obstacle;
    return code.obstacle.empty();
  }

  // A solver's vector updates must be in the same kernel as its reductions.
  static void join_largest_class(std::map<std::size_t, Nodes>& by_group) {
    if (by_group.size() < 2 || by_group.begin()->first != 0) return;
    const Nodes& any = by_group.begin()->second;
    Nodes& largest = std::max_element(std::next(by_group.begin()), by_group.end(),
                                      [](const auto& a, const auto& b) {
                                        return a.second.size() < b.second.size();
                                      })
                         ->second;
    if (8 * largest.size() < any.size()) return;
    largest.insert(largest.end(), any.begin(), any.end());
    by_group.erase(0);
  }

  [[nodiscard]] std::size_t best_group_for(const Nodes& units) const {
    if (device_.is_cpu) return 1;
    std::size_t most = 64;
    for (const Node unit : units) {
      const ValueId range = call_of(unit).range;
      most = std::max(most, script_.tape.is_constant(range)
                                ? script_.tape.get<SettledRange>(range).items
                                : BundleKernels::kMostItems);
    }
    return std::min({std::bit_ceil(most), device_.max_group_size, device_.max_group_extent[0]});
  }

  Variant describe(Node unit) {
    const Call& call = call_of(unit);
    const Tape& tape = script_.tape;
    plan::BundleInputs& inputs = result.seats[unit].inputs;
    const auto add_live = [&](std::uint64_t key, std::size_t words) {
      for (std::size_t word = 0; word < std::min(words, kMostLiveWords + 1); ++word)
        inputs.add({{}, {key + word}});
    };
    Variant variant{
        code_[unit].kernel, call.axes != 0 ? call.axes : 3, !tape.is_constant(call.range), {}};
    if (variant.has_live_range) add_live(live_key(call.range, variant.axes), variant.range_words());
    std::optional<detail::ValueType> pointee;
    for (std::size_t index = 0; index < call.operands.size(); ++index) {
      const Operand& operand = call.operands[index];
      const opencl::Parameter& parameter = call.kernel->kernel.signature().parameters[index];
      Variant::Argument& argument =
          variant.arguments.emplace_back(Variant::Argument{passing_of(operand, parameter)});
      if (parameter.kind == opencl::Parameter::Kind::value)
        argument.type_name = parameter.type_name;
      if (argument.passing == Passing::value) {
        argument.words = rounded_up(parameter.type.size, 4) / 4;
        argument.is_live = !tape.is_constant(operand.value);
        if (argument.is_live) add_live(live_key(operand.value), argument.words);
      } else if (operand.is_used()) {
        pointee = pointee.value_or(parameter.type);
        variant.mixes_types |= *pointee != parameter.type || variant.kernel->casts_pointers;
        inputs.add({{lowering_.storage_of(operand.view.root)}, {}});
        argument.is_live = !operand.view.is_exact;
        if (argument.is_live) add_live(live_key(lowering_, operand.view), 1);
      }
    }
    return variant;
  }

  void refuse(const Nodes& units, const std::string& why) {
    for (const Node unit : units) result.seats[unit].obstacle = why;
  }

  // In an order that is the same in every process, so that the text is, and the cache has it.
  std::vector<std::pair<Variant, Nodes>> variants_of(const Nodes& units,
                                                     const plan::BundleKernel& limits) {
    std::map<Variant, Nodes> found;
    for (const Node unit : units) {
      Variant variant = describe(unit);
      if (limits.takes(result.seats[unit].inputs)) {
        found[std::move(variant)].push_back(unit);
      } else {
        refuse({unit}, "its arguments are past a bundle's limit");
      }
    }
    std::vector<std::pair<Variant, Nodes>> variants(found.begin(), found.end());
    std::ranges::stable_sort(variants, {}, [&](const auto& entry) {
      return std::tie(entry.first.kernel->name(), code_[entry.second[0]].program->fingerprint);
    });
    return variants;
  }

  // The local variables of all callees add up, but their local arguments share one block.
  [[nodiscard]] std::size_t local_bytes_of(
      const std::vector<std::pair<Variant, Nodes>>& variants) const {
    std::set<const fuse::KernelCode*> counted;
    std::size_t variables = kOwnLocalBytes;
    std::size_t arguments = 0;
    for (const auto& [variant, units] : variants) {
      if (counted.insert(variant.kernel).second)
        variables += call_of(units[0]).kernel->kernel.signature().local_bytes;
      for (const Node unit : units)
        arguments = std::max(arguments, local_offsets(script_, call_of(unit)).back());
    }
    return variables + arguments;
  }

  void add_kernel(std::size_t group_size, const Nodes& units) {
    if (units.size() < 2)
      return refuse(units, "no other small launch has its flags and group size");
    // A buffer takes a pointer and an offset. The rest is the table, local memory and padding.
    const std::size_t room = (device_.max_argument_bytes - 4 * kMostLiveWords - 128) / 16 / 8 * 8;
    const plan::BundleKernel limits{std::min(kMostBuffers, room), kMostLiveWords};
    const auto variants = variants_of(units, limits);
    if (variants.empty()) return;
    if (variants.size() > kMostVariants || result.kernels.size() == kMostKernels) {
      return refuse(units, "the recording has too many different kernels");
    }
    if (local_bytes_of(variants) > device_.local_bytes)
      return refuse(units, "a bundle would need too much local memory");

    fuse::BundleText text{.variants = {}, .group_size = group_size, .is_for_cpu = device_.is_cpu};
    plan::BundleInputs all;
    for (const auto& [variant, members] : variants) {
      text.variants.push_back(variant);
      for (const Node unit : members) {
        const plan::BundleInputs& own = result.seats[unit].inputs;
        if (all.buffers.size() < limits.buffers) all.add({own.buffers, {}});
        if (all.live_words.size() < limits.live_words) all.add({{}, own.live_words});
      }
    }
    text.buffers = std::clamp<std::size_t>(rounded_up(all.buffers.size(), 8), 8, limits.buffers);
    text.live_words =
        std::min(rounded_up(all.live_words.size(), fuse::kLiveWordsPerArgument), limits.live_words);
    try {
      auto record =
          find_kernel(Fuser::of(state_).build(*code_[units[0]].program, text.write(kName)), kName);
      result.kernels.push_back({std::move(text), std::move(record)});
    } catch (const Error& error) {
      return refuse(units, "its bundle did not build: " + opencl::build_failure(error));
    }
    warm_up(state_, result.kernels.back());
    for (std::size_t index = 0; index < variants.size(); ++index) {
      for (const Node unit : variants[index].second) {
        result.seats[unit].kernel = result.kernels.size() - 1;
        result.seats[unit].variant = index;
      }
    }
  }

  api::State& state_;
  const opencl::Device& device_;
  const Script& script_;
  const Lowering& lowering_;
  std::vector<Fusible> code_;  // By unit.
};

}  // namespace

BundleKernels build_bundle_kernels(api::State& state, const Script& script,
                                   const Lowering& lowering) {
  return std::move(Builder(state, script, lowering).result);
}

bool fits_in_row(const SettledRange& range) {
  constexpr std::size_t kMostId = std::size_t{1} << 30;
  return range.items <= kMostId && std::ranges::max(range.grid.offset.values) <= kMostId;
}

// The lowest six bits are left for the word.
std::uint64_t live_key(ValueId value, std::size_t axes) {
  return std::uint64_t{value} << 8 | axes << 6;
}

std::uint64_t live_key(const Lowering& lowering, const View& slice) {
  return (std::uint64_t{lowering.storage_of(slice.root)} + 1) << 32 | live_key(slice.span);
}

}  // namespace clweave::replay
