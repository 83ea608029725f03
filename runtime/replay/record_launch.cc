// Checks a launch and writes it down.
#include <clweave/recorder.h>

#include <algorithm>
#include <sstream>

#include "runtime/api/devices.h"
#include "runtime/api/launch.h"
#include "runtime/api/regions.h"
#include "runtime/api/signature_check.h"
#include "runtime/replay/checks.h"

namespace clweave {
namespace replay {
namespace {

using detail::ArgumentType;
using detail::Extent;
using Kind = ArgumentType::Kind;

std::string position_of(const exec::KernelRecord& kernel, std::size_t index) {
  const opencl::Signature& signature = kernel.kernel.signature();
  if (index >= signature.parameters.size()) {
    return signature.name + ", argument " + std::to_string(index + 1);
  }
  std::ostringstream text;
  text << api::Position{signature, index};
  return text.str();
}

template <class T>
const T& given_at(const void* address) {
  return *static_cast<const T*>(address);
}

class LaunchWriter {
 public:
  LaunchWriter(Recording& recording, Call& call)
      : recording_(recording), script_(recording.script), call_(call) {}

  void add(const ArgumentType& type, const void* address) {
    Operand operand{type};
    operand.type.is_param = false;
    if (operand.has_view()) {
      read_buffer(operand, address);
    } else if (type.kind == Kind::value) {
      read_value(
          operand,
          type.is_param
              ? detail::Term{&given_at<detail::Symbol>(address)}
              : detail::Term{nullptr, {static_cast<const std::byte*>(address), type.type.size}});
    } else if (type.kind == Kind::local) {
      operand.value = script_.tape.constant_of(given_at<std::size_t>(address));
    } else if (type.kind == Kind::sampler) {
      operand.value = script_.tape.constant_of(given_at<Sampler>(address));
    }
    call_.operands.push_back(operand);
  }

 private:
  [[nodiscard]] std::size_t index() const { return call_.operands.size(); }
  [[nodiscard]] const opencl::Parameter& parameter() const {
    return call_.kernel->kernel.signature().parameters[index()];
  }
  [[nodiscard]] std::string where() const { return position_of(*call_.kernel, index()); }

  void read_value(Operand& operand, const detail::Term& term) {
    const detail::ValueType wanted = parameter().type;
    operand.value =
        convert(script_.tape, recording_.value_of(term), operand.type.type, wanted,
                [kernel = call_.kernel, at = index()] { return position_of(*kernel, at); });
    if (wanted.is_number()) operand.type.type = wanted;
  }

  void read_buffer(Operand& operand, const void* address) {
    const auto& handle = given_at<detail::BufferView>(address);  // The other kinds begin with one.
    operand.view =
        recording_.view_of(handle, api::is_own(handle, script_.runtime_id) ? "" : where());
    if (!operand.is_used()) return;
    const std::size_t element_size = operand.type.type.size;
    if (operand.type.kind == Kind::part) {
      operand.rect = given_at<detail::PartView>(address).rect;
      require_part(script_, operand, where());
    } else if (operand.type.is_per_item) {
      read_item_map(operand, given_at<detail::ItemView>(address));
    } else if (operand.type.kind == Kind::buffer &&
               parameter().kind == opencl::Parameter::Kind::value) {
      require_bytes(script_, operand.view, script_.tape.constant_of(Span{0, element_size}),
                    element_size, where());
    }
  }

  void read_item_map(Operand& operand, const detail::ItemView& item) {
    const std::size_t element_size = operand.type.type.size;
    const std::size_t most = recording_.state.device.max_buffer_bytes / element_size;
    if (item.count == 0 || item.count > most) {
      api::misuse(where(), ": expected per_item of 1 to ", most, " elements, got ", item.count);
    }
    operand.item_bytes = item.count * element_size;
    operand.value = script_.tape.derive_with<std::size_t, std::size_t>(
        std::multiplies(),
        {recording_.size_of(item.pitch), script_.tape.constant_of(element_size)});
    if (!script_.tape.is_constant(operand.view.span)) {
      require_element_for_each_item(script_, operand, call_.range, where());
    }
  }

  Recording& recording_;
  Script& script_;
  Call& call_;
};

// Runs the checks of an eager launch on the buffers, local memory and samplers that are known now.
void check_known_arguments(Recording& recording, const Call& call, const detail::Arguments& given) {
  std::vector<ArgumentType> types(given.types.begin(), given.types.end());
  for (std::size_t index = 0; index < types.size(); ++index) {
    const bool is_known = call.operands[index].has_view()
                              ? api::is_own(given_at<detail::BufferView>(given.addresses[index]),
                                            recording.script.runtime_id)
                              : types[index].kind != Kind::value;
    if (!is_known) types[index] = {Kind::null_pointer};
  }
  const Extent& required = call.kernel->kernel.signature().required_group;
  exec::Task task(call.kernel,
                  required.dimensions != 0 ? detail::Grid{required, {}, {}} : Range(1).grid());
  api::check_launch(recording.state, task, false, {types, given.addresses});
}

// The group is known if only the range and the offset have tokens.
void note_shape(Call& launch, const detail::Grid& grid) {
  launch.axes = grid.global.dimensions;
  if (std::ranges::any_of(grid.local.values, detail::is_token)) return;
  launch.group = grid.local;
  const Extent& required = launch.kernel->kernel.signature().required_group;
  if (grid.local.dimensions != 0 || required.dimensions == 0) return;
  launch.group = required;
  launch.group->dimensions = launch.axes;
}

}  // namespace
}  // namespace replay

void Recorder::add_launch(const Kernel& kernel, detail::Term range,
                          const detail::Arguments& arguments) {
  replay::Recording& recording = *recording_;
  api::checked_kernel(recording.state, kernel, arguments);
  replay::Call call{.kind = replay::Call::Kind::launch,
                    .name = kernel.record()->kernel.signature().name,
                    .kernel = kernel.record(),
                    .device = kernel.device()};
  if (call.device) device_at(recording.state, *call.device, call.name);
  replay::ValueId range_id = 0;
  if (range.symbol != nullptr) {
    range_id = recording.value_of(range);
  } else {
    const auto given = detail::read_value<Range>(range.bytes.data());
    range_id = range_value(recording, given);
    replay::note_shape(call, given.grid());
  }
  settle_range(recording.state.device, recording.script.tape, call, range_id);
  replay::LaunchWriter writer(recording, call);
  for (std::size_t index = 0; index < arguments.types.size(); ++index) {
    writer.add(arguments.types[index], arguments.addresses[index]);
  }
  replay::check_known_arguments(recording, call, arguments);
  recording.add(std::move(call));
}

}  // namespace clweave
