// The checks of a recorded call, as values on the tape. What is constant is checked at once, and
// the rest at the start of each replay, so fused launches need check nothing.
#pragma once

#include <clweave/range.h>

#include <memory>
#include <string>

#include "runtime/replay/recording.h"

namespace clweave::replay {

/// The number in another type. `where` begins the message if it does not fit.
ValueId convert(Tape& tape, ValueId number, detail::ValueType from, detail::ValueType to,
                std::function<std::string()> where);

/// A `Range`, whose numbers may be tokens.
ValueId range_value(Recording& recording, const Range& range);
/// Gives a launch its settled range.
void settle_range(const opencl::Device& device, Tape& tape, Call& launch, ValueId range);
/// Fills in the axes and the group if the range is constant.
void note_constant_range(const Tape& tape, Call& launch);

void require_part(Script& script, const Operand& part, const std::string& where);
void require_bytes(Script& script, const View& view, ValueId other_span, std::size_t element_size,
                   const std::string& where);
/// For a `per_item` operand whose size only a replay knows.
void require_element_for_each_item(Script& script, const Operand& operand, ValueId range,
                                   const std::string& where);

void require_range_for_overwrite(Script& script, const Call& launch, const Operand& scratch);

/// Checks the count and the types of a replay's arguments.
void check_inputs(const Script& script, detail::Inputs given);

/// Prints as: replay of step, argument 2
struct InputPosition {
  const Script& script;
  std::size_t index;
};

std::ostream& operator<<(std::ostream& out, const InputPosition& position);

}  // namespace clweave::replay
