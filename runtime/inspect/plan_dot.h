#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

namespace clweave::inspect {

/// A recording's plan. All text is plain, with line breaks.
struct PlanPicture {
  struct Step {
    std::string label;
    bool is_fused = false;
    bool is_on_host = false;
    std::uint32_t lane = 0;
    /// Earlier steps.
    std::vector<std::uint32_t> follows = {};
  };

  std::string title;
  std::vector<Step> steps;
  std::vector<std::string> notes;
};

void write_dot(std::ostream& out, const PlanPicture& picture);

}  // namespace clweave::inspect
