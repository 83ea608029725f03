#include "runtime/check/origins.h"

#include <vector>

#include "runtime/fuse/tokens.h"

namespace clweave::check {

std::string Origins::row_of(const std::string& name) {
  if (name.empty()) return "-1";
  asked_.insert(name);
  return "clweave_of_" + name;
}

std::string Origins::definitions() const {
  std::string text;
  for (const std::string& name : asked_) {
    std::set<std::string> seen{name};
    std::vector<std::string> roots;
    for (std::vector<std::string> open{name}; !open.empty();) {
      const std::string next = std::move(open.back());
      open.pop_back();
      const auto sources = sources_.find(next);
      if (sources == sources_.end()) {
        roots.push_back(next);
        continue;
      }
      for (const std::string& source : sources->second) {
        if (seen.insert(source).second) open.push_back(source);
      }
    }
    const bool is_known = roots.size() == 1 && !roots[0].empty() && !fuse::is_word(roots[0]);
    text.append("const int clweave_of_").append(name).append(" = ");
    text.append(is_known ? "clweave_row_" + roots[0] : "-1").append(";\n");
  }
  return text;
}

}  // namespace clweave::check
