#pragma once

#include <cstdint>

namespace clweave::graph {

/// Why one task must follow another.
enum class Hazard : std::uint8_t {
  read_after_write,
  write_after_read,
  write_after_write,
  storage,  ///< Their bytes differ, but OpenCL does not let them share a memory object.
};

}  // namespace clweave::graph
