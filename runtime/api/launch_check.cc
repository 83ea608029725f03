#include "runtime/api/launch_check.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "runtime/api/grid_check.h"
#include "runtime/api/misuse.h"
#include "runtime/api/numbers.h"
#include "runtime/api/signature_check.h"
#include "runtime/opencl/number_types.h"

namespace clweave::api {
namespace {

using detail::ArgumentType;
using detail::ValueType;
using exec::KernelArgument;
using opencl::Parameter;

// Checks and captures the values of arguments whose types are right.
class ValueChecker {
 public:
  ValueChecker(const opencl::Device& device, exec::Task& task, exec::Launch& launch)
      : device_(device), task_(task), launch_(launch), kernel_(*launch.kernel) {}

  KernelArgument check(std::size_t index, const ArgumentType& given, const void* address) {
    if (given.kind == ArgumentType::Kind::buffer) {
      return check_buffer(index, given.mode, *static_cast<const detail::BufferView*>(address));
    }
    if (given.kind == ArgumentType::Kind::value) return check_value(index, given.type, address);
    if (given.kind == ArgumentType::Kind::local) {
      return check_local(index, given.type, *static_cast<const std::size_t*>(address));
    }
    return {KernelArgument::Kind::null_pointer, 0, 0};
  }

  [[nodiscard]] unsigned integer_bits() const { return integer_bits_; }

  [[nodiscard]] bool writes_only_empty_buffers() const {
    return writes_empty_buffer_ && std::ranges::none_of(task_.uses, writes, &exec::Use::mode);
  }

 private:
  [[nodiscard]] const opencl::Signature& signature() const { return kernel_.kernel.signature(); }
  [[nodiscard]] Position position(std::size_t index) const { return {signature(), index}; }

  KernelArgument check_value(std::size_t index, ValueType given, const void* value) {
    const ValueType wanted = signature().parameters[index].type;
    if (!wanted.is_number()) [[unlikely]] {
      const auto* first = static_cast<const std::byte*>(value);
      const std::size_t start = launch_.values.size();
      launch_.values.insert(launch_.values.end(), first, first + given.size);
      return {KernelArgument::Kind::bytes, given.size, start};
    }
    const auto word = given == wanted && given.size == sizeof(std::uint32_t)
                          ? word_of(load<std::uint32_t>(value))  // An int or a float as it is.
                          : convert_number(value, given, wanted);
    if (!word) {
      misuse(position(index), ": ", opencl::describe(wanted), " cannot hold ",
             number_text(value, given));
    }
    if (wanted.kind != detail::NumberKind::floating) integer_bits_ += bit_width_of(*word, wanted);
    return {KernelArgument::Kind::word, wanted.size, *word};
  }

  KernelArgument check_buffer(std::size_t index, AccessMode mode, const detail::BufferView& view) {
    if (!is_own(view, kernel_.runtime_id)) refuse_foreign(view, position(index));
    if (mode == AccessMode::unused || view.bytes == 0) [[unlikely]] {
      writes_empty_buffer_ = writes_empty_buffer_ || writes(mode);
      return {KernelArgument::Kind::placeholder, 0, 0};
    }
    if (view.bytes > device_.constant_bytes &&
        signature().parameters[index].kind == Parameter::Kind::constant) {
      misuse(position(index), ": expected at most ", device_.constant_bytes,
             " bytes of constant memory, got ", view.bytes, " in buffer \"", view.record->name,
             '"');
    }
    task_.uses.push_back({view.record.get(), {0, view.bytes}, mode});
    return {KernelArgument::Kind::buffer, 0, task_.uses.size() - 1};
  }

  KernelArgument check_local(std::size_t index, ValueType element, std::size_t count) {
    const std::size_t taken = std::min(signature().local_bytes + local_bytes_, device_.local_bytes);
    const std::size_t room = (device_.local_bytes - taken) / element.size;
    if (count > room) {
      misuse(position(index), ": the device's local memory has room for ", room,
             " more elements, got ", count);
    }
    const std::size_t bytes = std::max<std::size_t>(count, 1) * element.size;  // OpenCL refuses 0.
    local_bytes_ += bytes;
    return {KernelArgument::Kind::local, 0, bytes};
  }

  const opencl::Device& device_;
  exec::Task& task_;
  exec::Launch& launch_;
  const exec::KernelRecord& kernel_;
  std::size_t local_bytes_ = 0;
  unsigned integer_bits_ = 0;
  bool writes_empty_buffer_ = false;
};

}  // namespace

[[gnu::flatten]] bool check_launch(const opencl::Device& device, bool rounds_up,
                                   const detail::Arguments& arguments, exec::Task& task) {
  auto& launch = std::get<exec::Launch>(task.operation);
  exec::KernelRecord& kernel = *launch.kernel;
  const std::span<const ArgumentType> types = arguments.types;
  if (kernel.checked_types.load(std::memory_order_relaxed) != types.data() || types.empty())
      [[unlikely]] {
    check_signature(kernel.kernel.signature(), arguments);
    kernel.checked_types.store(types.data(), std::memory_order_relaxed);
  }
  const std::size_t items = check_grid(device, kernel.kernel.signature(), rounds_up, launch.grid);

  ValueChecker checker(device, task, launch);
  launch.arguments.resize(types.size(), boost::container::default_init);
  KernelArgument* checked = launch.arguments.data();
  for (std::size_t index = 0; index < types.size(); ++index) {
    checked[index] = checker.check(index, types[index], arguments.addresses[index]);
  }
  launch.magnitude = static_cast<plan::Magnitude>(std::min<std::size_t>(
      std::bit_width(items) + checker.integer_bits(), std::numeric_limits<plan::Magnitude>::max()));
  return items != 0 && !checker.writes_only_empty_buffers();
}

}  // namespace clweave::api
