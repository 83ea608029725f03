// The tasks that bring bytes to a copy.
#pragma once

#include <string>
#include <vector>

#include "runtime/exec/spread.h"
#include "runtime/exec/task.h"
#include "runtime/opencl/device.h"

namespace clweave::exec {

/// Rows of bytes for one command. Without a source they are zeros.
struct Move {
  /// Takes the run in if it continues the last row, or can be the next.
  bool extend(const Copy* source, graph::ByteRange run, bool allows_rows);

  Copy* from;
  graph::ByteRange first_row;
  std::size_t rows = 1;
  std::size_t pitch = 0;
};

/// `device` is that of whichever end is not on the host.
Task task_for(const Move& move, const Copy& to, const opencl::Device& device, std::string name);

}  // namespace clweave::exec
