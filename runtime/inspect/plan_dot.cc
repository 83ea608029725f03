#include "runtime/inspect/plan_dot.h"

#include "runtime/inspect/canvas.h"

namespace clweave::inspect {

void write_dot(std::ostream& out, const PlanPicture& picture) {
  Canvas canvas(picture.title +
                "\nGreen steps are fused, and yellow ones run on the host. Red edges cross lanes.");
  for (const PlanPicture::Step& step : picture.steps) {
    Attributes attributes{{"label", escaped(step.label)}};
    if (step.is_fused || step.is_on_host)
      attributes["fillcolor"] = step.is_fused ? "#d5efd9" : kHostColor;
    const std::size_t node =
        canvas.add_node(std::move(attributes), "lane " + std::to_string(step.lane));
    for (const std::uint32_t earlier : step.follows) {
      canvas.add_edge(earlier, node,
                      picture.steps[earlier].lane == step.lane
                          ? Attributes()
                          : Attributes{{"color", kEventColor}, {"penwidth", "2.5"}});
    }
  }
  std::string notes;
  for (const std::string& note : picture.notes) notes += escaped(note) + "\\l";
  if (!notes.empty()) canvas.add_node({{"label", notes}, {"shape", "note"}, {"style", "solid"}});
  canvas.write(out);
}

}  // namespace clweave::inspect
