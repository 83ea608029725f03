// Checks a launch, captures its arguments and submits it.
#include "runtime/api/launch.h"

#include <clweave/runtime.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "runtime/api/batch.h"
#include "runtime/api/checked_launch.h"
#include "runtime/api/devices.h"
#include "runtime/api/grid_check.h"
#include "runtime/api/numbers.h"
#include "runtime/api/regions.h"
#include "runtime/api/signature_check.h"
#include "runtime/api/slice_arguments.h"
#include "runtime/api/state.h"

namespace clweave {
namespace api {
namespace {

using detail::ArgumentType;
using detail::BufferView;
using detail::ValueType;
using exec::KernelArgument;
using opencl::Parameter;

// Checks and captures the values of arguments whose types are right. Whole buffers and numbers are
// handled inline, and all else out of their way.
class ValueChecker {
 public:
  ValueChecker(State& state, exec::Task& task, exec::KernelRecord& kernel)
      : state_(state), task_(task), kernel_(kernel) {}

  KernelArgument check(std::size_t index, const ArgumentType& given, const void* address) {
    if (given.kind == ArgumentType::Kind::buffer) {
      const auto& view = *static_cast<const BufferView*>(address);
      if (view.is_plain && view.record->runtime_id == kernel_.runtime_id &&
          given.mode != AccessMode::unused &&
          !kernel_.has_rare_buffers.load(std::memory_order_relaxed)) [[likely]] {
        task_.uses.push_back({view.record.get(), {0, view.bytes}, given.mode});
        return {KernelArgument::Kind::buffer, 0, task_.uses.size() - 1};
      }
    } else if (given.kind == ArgumentType::Kind::value) {
      const ValueType wanted = signature().parameters[index].type;
      if (wanted.is_number()) [[likely]]
        return check_number(index, given.type, wanted, address);
    }
    return check_other(index, given, address);
  }

  Verdict conclude(std::size_t items) {
    task_.launch()->magnitude = static_cast<plan::Magnitude>(std::min<std::size_t>(
        std::bit_width(items) + integer_bits_, std::numeric_limits<plan::Magnitude>::max()));
    if (items == 0) return Verdict::does_nothing;
    if (is_ordinary_) [[likely]]
      return Verdict::ready;
    return conclude_other();
  }

 private:
  [[nodiscard]] const opencl::Signature& signature() const { return kernel_.kernel.signature(); }
  [[nodiscard]] Position position(std::size_t index) const { return {signature(), index}; }

  KernelArgument check_number(std::size_t index, ValueType given, ValueType wanted,
                              const void* value) {
    const std::uint64_t word =
        given == wanted && given.size == sizeof(std::uint32_t)
            ? word_of(load<std::uint32_t>(value))  // An int or a float as it is.
            : converted(value, given, wanted, position(index));
    if (wanted.kind != detail::NumberKind::floating) integer_bits_ += bit_width_of(word, wanted);
    return {KernelArgument::Kind::word, wanted.size, word};
  }

  [[gnu::noinline]] KernelArgument check_other(std::size_t index, const ArgumentType& given,
                                               const void* address) {
    switch (given.kind) {
      case ArgumentType::Kind::value:
        return capture(static_cast<const std::byte*>(address), given.type.size);
      case ArgumentType::Kind::buffer:
      case ArgumentType::Kind::image:
        return check_buffer(index, given, *static_cast<const BufferView*>(address), nullptr);
      case ArgumentType::Kind::part: {
        const auto& [view, rect] = *static_cast<const detail::PartView*>(address);
        return check_buffer(index, given, view, &rect);
      }
      case ArgumentType::Kind::extra:
        check_extra(index, given.mode, *static_cast<const BufferView*>(address));
        break;
      case ArgumentType::Kind::local:
        return check_local(index, given.type, *static_cast<const std::size_t*>(address));
      case ArgumentType::Kind::sampler:
        return check_sampler(index, *static_cast<const Sampler*>(address));
      case ArgumentType::Kind::null_pointer:
        break;
    }
    return {KernelArgument::Kind::null_pointer, 0, 0};
  }

  KernelArgument capture(const std::byte* first, std::uint32_t size) {
    auto& values = task_.launch()->values;
    values.insert(values.end(), first, first + size);
    return {KernelArgument::Kind::bytes, size, values.size() - size};
  }

  KernelArgument check_buffer(std::size_t index, const ArgumentType& given, const BufferView& view,
                              const Rect* rect) {
    is_ordinary_ = false;
    const exec::Region whole = region_of(view, kernel_.runtime_id, position(index));
    const exec::Layout& layout = whole.buffer->layout;
    const Parameter& parameter = signature().parameters[index];
    if (given.mode == AccessMode::unused) return {KernelArgument::Kind::placeholder, 0, 0};
    if (layout.place == exec::Place::host) refuse_pinned(whole, position(index));
    const bool is_value = parameter.kind == Parameter::Kind::value;
    if (is_value && view.bytes != given.type.size) {
      misuse(position(index), ": expected ", opencl::describe(parameter.type),
             ", or a buffer of one element, got ", view.bytes / given.type.size, " in buffer \"",
             layout.name, '"');
    }
    if (parameter.kind == Parameter::Kind::constant && view.bytes > state_.device.constant_bytes) {
      misuse(position(index), ": expected at most ", state_.device.constant_bytes,
             " bytes of constant memory, got ", view.bytes, " in buffer \"", layout.name, '"');
    }
    if (parameter.kind == Parameter::Kind::image &&
        parameter.type_name != "image" + std::to_string(layout.image.dimensions) + "d_t") {
      misuse(position(index), ": expected an ", parameter.type_name, ", got the ",
             layout.image.dimensions, "-D image \"", layout.name, '"');
    }
    const exec::Region used =
        rect != nullptr ? region_within(whole, *rect, given.type.size, position(index)) : whole;
    if (used.empty()) {
      writes_empty_buffer_ = writes_empty_buffer_ || (writes(given.mode) && whole.empty());
      return {KernelArgument::Kind::placeholder, 0, 0};
    }
    const std::size_t use = task_.uses.size();
    const bool needed_binding = task_.needs_binding;
    // Until `fit_arguments`, the window is exactly what the kernel is to receive.
    const bool is_slice =
        layout.place == exec::Place::device && (!view.is_plain || rect != nullptr);
    add_uses(task_, used, given.mode, is_slice ? whole.bounds() : graph::ByteRange{});
    task_.needs_binding = needed_binding || is_slice;
    needs_fitting_ = needs_fitting_ || is_slice || is_value;
    return {is_value ? KernelArgument::Kind::loaded_value : KernelArgument::Kind::buffer,
            given.type.size, use};
  }

  void check_extra(std::size_t index, AccessMode mode, const BufferView& view) {
    is_ordinary_ = false;
    const exec::Region region = region_of(
        view, kernel_.runtime_id, signature().name + ", argument " + std::to_string(index + 1));
    if (region.empty() || mode == AccessMode::unused) return;
    // The kernel has found the buffer by other means, which would not follow it to new storage.
    state_.executor.fix(*region.buffer);
    add_uses(task_, region, mode,
             window_over(state_.device, *region.buffer, {0, region.buffer->layout.bytes}));
    task_.uses.back().is_extra = true;
  }

  KernelArgument check_local(std::size_t index, ValueType element, std::size_t count) {
    const std::size_t most = state_.device.local_bytes;
    const std::size_t room =
        (most - std::min(signature().local_bytes + local_bytes_, most)) / element.size;
    if (count > room) {
      misuse(position(index), ": the device's local memory has room for ", room,
             " more elements, got ", count);
    }
    const std::size_t bytes = std::max<std::size_t>(count, 1) * element.size;  // OpenCL refuses 0.
    local_bytes_ += bytes;
    return {KernelArgument::Kind::local, 0, bytes};
  }

  KernelArgument check_sampler(std::size_t index, Sampler sampler) {
    if (!sampler.normalized && sampler.addressing >= Sampler::Addressing::repeat) {
      misuse(position(index), ": a sampler that repeats needs normalized coordinates");
    }
    cl_sampler handle = state_.executor.samplers().get(state_.device, sampler);
    KernelArgument argument =
        capture(reinterpret_cast<const std::byte*>(&handle), sizeof(cl_sampler));
    argument.kind = KernelArgument::Kind::sampler;
    return argument;
  }

  [[gnu::noinline]] Verdict conclude_other() {
    task_.launch()->arguments.resize(signature().parameters.size());  // Drops the extras.
    if (writes_empty_buffer_ && std::ranges::none_of(task_.uses, writes, &exec::Use::mode)) {
      return Verdict::does_nothing;
    }
    return needs_fitting_ ? Verdict::needs_fitting : Verdict::ready;
  }

  State& state_;
  exec::Task& task_;
  exec::KernelRecord& kernel_;
  std::size_t local_bytes_ = 0;
  unsigned integer_bits_ = 0;
  bool is_ordinary_ = true;
  bool needs_fitting_ = false;
  bool writes_empty_buffer_ = false;
};

[[gnu::noinline]] void submit_with_care(State& state, exec::Task& task, Verdict verdict,
                                        const Kernel& handle, const Range& range,
                                        const detail::Arguments& arguments) {
  std::optional<Batch> batch;
  if (finish_launch(state, task, verdict, handle.device(), batch, [&](Batch& checked) {
        add_checked_launch(checked, std::move(task), range.grid().global, arguments);
      })) {
    state.executor.check_fits(task);
    state.executor.submit(task);
  } else if (batch) {
    batch->submit();
  }
}

}  // namespace

exec::KernelRecord& checked_kernel(const State& state, const Kernel& handle,
                                   const detail::Arguments& arguments) {
  if (!handle.record())
    misuse("launch: expected a kernel from Program::kernel, got an empty handle");
  exec::KernelRecord& kernel = *handle.record();
  const opencl::Signature& signature = kernel.kernel.signature();
  if (kernel.runtime_id != state.executor.id()) {
    misuse(signature.name, ": the kernel belongs to another runtime");
  }
  const std::span<const ArgumentType> types = arguments.types;
  if (kernel.checked_types.load(std::memory_order_acquire) != types.data() || types.empty())
      [[unlikely]] {
    if (check_signature(signature, arguments).loads_values) kernel.has_rare_buffers = true;
    kernel.checked_types.store(types.data(), std::memory_order_release);
  }
  return kernel;
}

[[gnu::flatten]] Verdict check_launch(State& state, exec::Task& task, bool rounds_up,
                                      const detail::Arguments& arguments) {
  exec::Launch& launch = *task.launch();
  exec::KernelRecord& kernel = launch.kernel();
  const std::span<const ArgumentType> types = arguments.types;
  const std::size_t items =
      check_grid(state.device, kernel.kernel.signature(), rounds_up, launch.grid);
  ValueChecker checker(state, task, kernel);
  launch.arguments.resize(types.size(), boost::container::default_init);
  KernelArgument* checked = launch.arguments.data();
  for (std::size_t index = 0; index < types.size(); ++index) {
    checked[index] = checker.check(index, types[index], arguments.addresses[index]);
  }
  return checker.conclude(items);
}

bool finish_launch(State& state, exec::Task& task, Verdict verdict,
                   std::optional<std::size_t> device, std::optional<Batch>& batch,
                   const std::function<void(Batch&)>& add_checked) {
  if (device) device_at(state, *device, task.name());
  if (verdict == Verdict::does_nothing) return false;
  if (state.checker) {
    add_checked(batch ? *batch : batch.emplace(state));
    return false;
  }
  const bool fits = verdict == Verdict::ready || fit_arguments(state, task);
  if (device) pin(state, task, *device);
  if (fits) return true;
  if (task.launch()->kernel().takes_offsets)
    misuse(task.name(), ": a slice is not aligned for its type");
  add_through_copies(batch ? *batch : batch.emplace(state), std::move(task));
  return false;
}

}  // namespace api

[[gnu::flatten]] void Runtime::submit_launch(const Kernel& handle, const Range& range,
                                             const detail::Arguments& arguments) {
  api::State& state = *state_;
  api::checked_kernel(state, handle, arguments);
  exec::Task task(handle.record(), range.grid());
  const api::Verdict verdict = api::check_launch(state, task, range.rounds_up(), arguments);
  if (verdict == api::Verdict::ready && !state.executor.needs_care() && !handle.device()) [[likely]]
    return state.executor.submit(task);
  api::submit_with_care(state, task, verdict, handle, range, arguments);
}

}  // namespace clweave
