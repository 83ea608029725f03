#pragma once

#include <cstddef>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "runtime/fuse/outline.h"

namespace clweave::fuse {

/// How generated code gets one of a kernel's arguments.
enum class Passing : char {
  value,
  loaded_value,  ///< From a buffer of one element.
  pointer,
  local_pointer,
  placeholder,  ///< A pointer that is not null and is never followed.
  null_pointer,
};

/// `space` is an address space, such as "local".
bool declares_variable_in(const Declaration& declaration, const char* space);
/// Whether it has a variable that outlives a launch.
bool keeps_state(const Declaration& declaration);
/// Why a copy in another program could behave differently, or empty.
std::string obstacle_to_copying(const Declaration& declaration);

/// One user's kernel with all that it refers to, and what its text allows.
class KernelCode {
 public:
  /// `takes_constant` says whether any of its parameters points to `constant` memory.
  KernelCode(std::shared_ptr<const Outline> program, std::string name, bool takes_constant);

  [[nodiscard]] const Outline& program() const { return *program_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Declaration& definition() const { return *program_->function(name_); }
  [[nodiscard]] const std::vector<const Declaration*>& declarations() const { return reached_; }
  /// Whether the kernel uses a pointer parameter only as `name[index]`, and keeps no address.
  [[nodiscard]] bool only_indexes(std::size_t parameter) const;
  /// Only a kernel may declare `local` or `constant` variables.
  static bool must_stay_kernel(const Declaration& function);

  /// Why it is never fused, or empty.
  std::string obstacle;
  bool takes_constant;
  /// Its result may depend on the size of the work-groups.
  bool sees_groups = false;
  /// The items of a group work together, through `local` memory or barriers.
  bool cooperates = false;
  bool has_local_variables = false;
  /// It reads memory as another type, which a compiler may reorder against a neighbour's writes.
  bool casts_pointers = false;

 private:
  void read(const Declaration& declaration);
  void read_word(const Declaration& declaration, std::size_t at);

  std::shared_ptr<const Outline> program_;
  std::string name_;
  std::vector<const Declaration*> reached_;
  std::set<std::string> pointer_types_;
};

}  // namespace clweave::fuse
