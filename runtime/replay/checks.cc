#include "runtime/replay/checks.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/api/grid_check.h"
#include "runtime/api/numbers.h"
#include "runtime/api/regions.h"
#include "runtime/api/signature_check.h"

namespace clweave::replay {
namespace {

using api::misuse;
using detail::Extent;
using detail::ValueType;

// The fewest elements that the items of a range must find. Up to a work-group along each axis may
// be the caller's own padding.
std::size_t least_bytes(const SettledRange& range, std::size_t item_bytes, std::size_t pitch) {
  const Extent& given = range.given;
  std::array<std::size_t, 3> last{};
  for (std::size_t axis = 0; axis < given.dimensions; ++axis) {
    const bool may_be_padded =
        range.grid.local.dimensions != 0 && given.values[axis] == range.grid.global.values[axis];
    last[axis] = given.values[axis] - (may_be_padded ? range.grid.local.values[axis] : 1);
  }
  const std::size_t row = last[1] + given.values[1] * last[2];
  return item_bytes + (pitch != 0 ? pitch * row : item_bytes * (last[0] + given.values[0] * row));
}

std::string describe(const detail::InputType& input) {
  if (input.is_range) return "a Range";
  return (input.is_buffer ? "a buffer of " : "") + opencl::describe(input.type);
}

}  // namespace

ValueId convert(Tape& tape, ValueId number, ValueType from, ValueType to,
                std::function<std::string()> where) {
  if (from == to || !to.is_number()) return number;
  const auto compute = [from, to, where = std::move(where)](const std::byte* const* inputs,
                                                            std::byte* result) {
    const auto word = api::convert_number(inputs[0], from, to);
    if (!word) api::converted(inputs[0], from, to, where());
    std::memcpy(result, &*word, to.size);
  };
  static char identity;
  return tape.derive({compute, to.size, &identity},
                     {number, tape.constant_of(std::array{from, to})});
}

ValueId range_value(Recording& recording, const Range& range) {
  struct Shape {
    std::array<std::size_t, 3> dimensions;
    std::size_t rounds_up;
  };
  const detail::Grid& grid = range.grid();
  Tape& tape = recording.script.tape;
  std::vector<ValueId> inputs{tape.constant_of(Shape{
      {grid.global.dimensions, grid.local.dimensions, grid.offset.dimensions}, range.rounds_up()})};
  for (const Extent* extent : {&grid.global, &grid.local, &grid.offset}) {
    for (const std::size_t value : extent->values) inputs.push_back(recording.size_of(value));
  }
  const auto compute = [](const std::byte* const* numbers, std::byte* result) {
    const auto shape = detail::read_value<Shape>(*numbers++);
    std::array<Extent, 3> extents;
    for (std::size_t index = 0; index < extents.size(); ++index) {
      extents[index].dimensions = shape.dimensions[index];
      for (std::size_t& value : extents[index].values)
        value = detail::read_value<std::size_t>(*numbers++);
    }
    const Range plain(detail::Grid{extents[0], extents[1], extents[2]});
    const Range whole = shape.rounds_up != 0 ? plain.round_up() : plain;
    std::memcpy(result, &whole, sizeof whole);
  };
  static char identity;
  return tape.derive({compute, sizeof(Range), &identity}, std::move(inputs));
}

void settle_range(const opencl::Device& device, Tape& tape, Call& launch, ValueId range) {
  const auto settle = [&device, kernel = launch.kernel](Range given, Extent /*required_group*/) {
    SettledRange settled{given.grid(), given.grid().global, 0};
    api::check_grid(device, kernel->kernel.signature(), given.rounds_up(), settled.grid);
    settled.items = settled.grid.global.count();
    return settled;
  };
  launch.range = tape.derive_with<Range, Extent>(
      settle, {range, tape.constant_of(launch.kernel->kernel.signature().required_group)});
  note_constant_range(tape, launch);
}

void note_constant_range(const Tape& tape, Call& launch) {
  if (launch.kind != Call::Kind::launch || !tape.is_constant(launch.range)) return;
  const detail::Grid grid = tape.get<SettledRange>(launch.range).grid;
  launch.axes = grid.global.dimensions;
  launch.group = grid.local;
}

void require_part(Script& script, const Operand& part, const std::string& where) {
  const auto check = [record = script.roots[part.view.root].handle.record, where](
                         Span span, Rect rect, std::size_t each) {
    api::region_within({record.get(), 0, span.bytes}, rect, each, where);
    return true;
  };
  const std::size_t element_size = part.type.type.size;
  check({0, part.view.bounds.size()}, part.rect, element_size);
  Tape& tape = script.tape;
  if (tape.is_constant(part.view.span)) return;
  tape.derive_with<Span, Rect, std::size_t>(
      check, {part.view.span, tape.constant_of(part.rect), tape.constant_of(element_size)});
}

void require_bytes(Script& script, const View& view, ValueId other_span, std::size_t element_size,
                   const std::string& where) {
  const auto check = [name = script.roots[view.root].name(), element_size, where](Span span,
                                                                                  Span other) {
    if (span.bytes == other.bytes) return true;
    misuse(where, ": expected ", other.bytes / element_size, " elements in buffer \"", name,
           "\", got ", span.bytes / element_size);
  };
  script.tape.derive_with<Span, Span>(check, {view.span, other_span});
}

void require_element_for_each_item(Script& script, const Operand& operand, ValueId range,
                                   const std::string& where) {
  const auto check = [name = script.roots[operand.view.root].name(), where,
                      each = operand.type.type.size](Span span, SettledRange settled,
                                                     std::size_t item_bytes, std::size_t pitch,
                                                     bool overwrites) {
    if (settled.items == 0) return true;
    const std::size_t least = least_bytes(settled, item_bytes, pitch);
    const std::size_t most = overwrites && pitch == 0 ? settled.items * item_bytes : span.bytes;
    if (span.bytes >= least && span.bytes <= most) return true;
    misuse(where, ": expected at ", span.bytes < least ? "least " : "most ",
           (span.bytes < least ? least : most) / each, " elements in buffer \"", name,
           "\" for this per_item access, got ", span.bytes / each,
           "; derive the range from its size()");
  };
  Tape& tape = script.tape;
  tape.derive_with<Span, SettledRange, std::size_t, std::size_t, bool>(
      check, {operand.view.span, range, tape.constant_of(operand.item_bytes), operand.value,
              tape.constant_of(operand.type.mode == AccessMode::overwrite)});
}

void require_range_for_overwrite(Script& script, const Call& launch, const Operand& scratch) {
  const auto check = [kernel = launch.name, name = script.roots[scratch.view.root].name()](
                         SettledRange range, Span span) {
    if (range.items != 0 || span.bytes == 0) return true;
    misuse(kernel, ": an empty range cannot overwrite scratch \"", name,
           "\"; declare it with write");
  };
  script.tape.derive_with<SettledRange, Span>(check, {launch.range, scratch.view.span});
}

std::ostream& operator<<(std::ostream& out, const InputPosition& position) {
  return out << "replay of " << position.script.name << ", argument " << position.index + 1;
}

void check_inputs(const Script& script, detail::Inputs given) {
  if (given.size() != script.inputs.size()) {
    misuse("replay of ", script.name, ": expected ", script.inputs.size(), " arguments, got ",
           given.size());
  }
  for (std::size_t index = 0; index < given.size(); ++index) {
    const detail::InputType& type = given.begin()[index].type;
    const detail::InputType& wanted = script.inputs[index].type;
    if (type.is_buffer == wanted.is_buffer && type.is_range == wanted.is_range &&
        (type.type == wanted.type ||
         (!type.is_buffer && api::values_agree(type.type, wanted.type)))) {
      continue;
    }
    misuse(InputPosition{script, index}, ": expected ", describe(wanted), ", got ", describe(type));
  }
}

}  // namespace clweave::replay
