// Rewrites OpenCL C so that every access through a pointer passes `clweave_at` of device_code.h.
// The text is known to compile and the compiler supplies all types, so only its shape is read here.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "runtime/fuse/outline.h"

namespace clweave::check {

/// The bits that say how a pointer is used.
enum How : unsigned {
  kRead = 1,
  kWrite = 2,
  /// Only a member of the element is touched, and which is not known.
  kMember = 4,
};

/// A function's statements, rewritten. They need `clweave_state`, and for each parameter i
/// `clweave_row_i`: the row of the argument that it points into, or -1. They pass both on to the
/// program's other functions, before all else.
struct RewrittenBody {
  std::string text;
  /// Where each parameter's name stands among the tokens.
  std::vector<std::size_t> names_at;
};

class AccessRewriter {
 public:
  /// If it `guards_loops`, an item leaves every loop once it has strayed too often.
  AccessRewriter(const fuse::Outline& program, bool guards_loops)
      : program_(program), guards_loops_(guards_loops) {}

  /// Learns the names of types. Declarations must come in the program's order.
  void read_types(const fuse::Declaration& declaration);
  [[nodiscard]] RewrittenBody body_of(const fuse::Declaration& function) const;

 private:
  class Walk;

  const fuse::Outline& program_;
  bool guards_loops_;
  /// With whether each may be a pointer.
  std::map<std::string, bool> types_;
};

/// A word of the declaration that touches memory in a way that no rewriting shows, or empty.
std::string unseen_access_in(const fuse::Outline& program, const fuse::Declaration& declaration);

/// Tokens as text.
std::string spelled(const fuse::Tokens& tokens, std::size_t first, std::size_t end);

}  // namespace clweave::check
