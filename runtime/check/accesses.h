// Rewrites OpenCL C so that every access through a pointer passes `clweave_at` of device_code.h.
// The text is known to compile and the compiler supplies all types, so only its shape is read here.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>

#include "runtime/fuse/outline.h"

namespace clweave::check {

/// The bits that say how a pointer is used.
enum How : unsigned {
  kRead = 1,
  kWrite = 2,
  /// Only a member of the element is touched, and which is not known.
  kMember = 4,
};

class AccessRewriter {
 public:
  explicit AccessRewriter(const fuse::Outline& program) : program_(program) {}

  /// Learns the names of types. Declarations must come in the program's order.
  void read_types(const fuse::Declaration& declaration);

  /// The statements between a function's braces. They pass `clweave_state` to the program's other
  /// functions. `arguments` numbers the parameters that are a launch's buffers and images; this
  /// removes those that could come to name something else.
  std::string body_of(const fuse::Declaration& function, std::map<std::string, int>& arguments);

 private:
  const fuse::Outline& program_;
  std::set<std::string> types_;
};

/// A word of the declaration that touches memory in a way that no rewriting shows, or empty.
std::string unseen_access_in(const fuse::Declaration& declaration);

/// Whether every use of an image parameter is as the first argument of a built-in function.
bool stays_in_sight(const fuse::Outline& program, const fuse::Declaration& function,
                    const std::string& image);

/// Tokens as text.
std::string spelled(const fuse::Tokens& tokens, std::size_t first, std::size_t end);

}  // namespace clweave::check
