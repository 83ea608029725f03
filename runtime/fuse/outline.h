#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "runtime/fuse/tokens.h"

namespace clweave::fuse {

/// One declaration at file scope.
struct Declaration {
  enum class Kind { type, variable, prototype, function };

  [[nodiscard]] bool is_callable() const { return kind >= Kind::prototype; }
  /// The tokens of each of a function's parameters, as first and one past the last.
  [[nodiscard]] std::vector<std::pair<std::size_t, std::size_t>> parameters() const;

  Kind kind = Kind::type;
  Tokens tokens;
  /// For each token, whether it is a word that could name something at file scope. Members and
  /// attributes cannot.
  std::vector<bool> is_name;
  /// What it adds to file scope.
  std::vector<std::string> names;
  /// Of a function: where its name and its body stand.
  std::size_t name_at = 0;
  std::size_t body_at = 0;
};

/// A preprocessed program, split into its declarations. It is known to compile, so brackets are
/// enough to find them. A name that this misreads makes generated code fail to build.
class Outline {
 public:
  explicit Outline(const Tokens& tokens);

  [[nodiscard]] bool declares(const std::string& name) const { return by_name_.contains(name); }
  /// Null unless the program defines such a function.
  [[nodiscard]] const Declaration* function(const std::string& name) const;
  /// The declarations of the name and of all that they mention, in the program's order.
  [[nodiscard]] std::vector<const Declaration*> reached_from(const std::string& name) const;

  /// Pragmas that change how code is compiled. They hold for all that follows them in a build.
  std::string settings;
  /// Pragmas that only make more built-in functions available.
  std::string extensions;
  /// Why none of its kernels can be copied, or empty.
  std::string obstacle;
  bool has_overloads = false;

 private:
  void add_pragma(const std::string& pragma);
  void add(Declaration declaration);

  std::vector<Declaration> declarations_;
  std::multimap<std::string, std::size_t> by_name_;
  std::vector<std::size_t> nameless_;
};

}  // namespace clweave::fuse
