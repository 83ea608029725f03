#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>

namespace clweave::check {

/// Which parameter each pointer of a function comes from. It knows neither scopes nor order: a name
/// that could come from two, or from anything else, is unknown.
class Origins {
 public:
  void add_parameter(const std::string& name, std::size_t index) {
    sources_[name].insert(std::to_string(index));
  }
  /// `source` is another name, or empty for anything else.
  void add_assignment(const std::string& name, const std::string& source) {
    sources_[name].insert(source);
  }

  /// An expression for the row of the argument that the name points into, or for -1.
  std::string row_of(const std::string& name);
  /// What those expressions need before them.
  [[nodiscard]] std::string definitions() const;

 private:
  std::map<std::string, std::set<std::string>> sources_;  // A number stands for a parameter.
  std::set<std::string> asked_;
};

}  // namespace clweave::check
