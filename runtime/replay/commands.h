// The calls that planning makes too.
#pragma once

#include <cstddef>

#include "runtime/replay/script.h"

namespace clweave::replay {

Operand buffer_operand(const View& view, AccessMode mode, std::size_t element_size = 1);
Operand value_operand(const Tape& tape, ValueId value);
Call fill_call(std::string name, const Tape& tape, const View& to, ValueId value);

}  // namespace clweave::replay
