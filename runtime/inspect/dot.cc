#include "runtime/inspect/dot.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "runtime/inspect/canvas.h"
#include "runtime/inspect/folding.h"
#include "runtime/inspect/text.h"

namespace clweave::inspect {
namespace {

// Beyond these, Graphviz takes minutes and nobody can read the result.
constexpr std::size_t kMostBoxes = 300;
constexpr std::size_t kMostEdges = 600;
constexpr std::size_t kMostLabelledEdges = 120;
constexpr std::size_t kLongestName = 200;
constexpr std::size_t kMostReasons = 3;

// All the edges from the tasks of one box to those of another.
struct Arrow {
  std::set<std::pair<std::string, graph::Hazard>> reasons;
  std::size_t count = 0;
  std::size_t costing_events = 0;
  std::size_t crossing_lanes = 0;
  bool is_critical = false;
};

std::string label_for(const Arrow& arrow) {
  const auto list = [&](auto name_for) {
    std::set<std::string> lines;
    for (const auto& [buffer, hazard] : arrow.reasons) {
      if (!buffer.empty()) lines.insert(name_for(one_line(buffer, 40)) + ": " + name_of(hazard));
    }
    return lines;
  };
  std::set<std::string> lines = list(std::identity());
  if (lines.size() > kMostReasons) lines = list(without_numbers);
  std::string label;
  std::size_t count = 0;
  for (const std::string& line : lines) {
    if (count++ == kMostReasons)
      return label + " and " + std::to_string(lines.size() - kMostReasons) + " more \\l";
    label += escaped(' ' + line) + " \\l";
  }
  return label;
}

std::string heading_of(const Fold& fold) {
  const Node& first = *fold.front();
  const auto shortened = [](const std::string& name) {
    return name.size() <= kLongestName ? name : one_line(name);
  };
  if (fold.size() == 1) return shortened(first.name) + " #" + std::to_string(first.number);
  const auto common = [&](std::string Node::*text) {
    const auto is_same = [&](const Node* task) { return task->*text == first.*text; };
    const auto is_like = [&](const Node* task) {
      return without_numbers(task->*text) == without_numbers(first.*text);
    };
    if (std::ranges::all_of(fold, is_same)) return first.*text;
    return std::ranges::all_of(fold, is_like) ? without_numbers(first.*text) : std::string();
  };
  const std::string buffers = first.kind == TracedTask::Kind::kernel ? common(&Node::buffers) : "";
  const std::string name = common(&Node::name);
  return shortened(name.empty() ? family_of(first) : name) + " x " + std::to_string(fold.size()) +
         (buffers.empty() ? "" : "\n(" + one_line(buffers, 40) + ')');
}

std::string times_of(const Fold& fold) {
  Duration sum{};
  std::size_t count = 0;
  for (const Node* task : fold) {
    sum += task->duration();
    count += has_run(*task) ? 1 : 0;
  }
  if (count == 0) return fold.back()->state == TracedTask::State::done ? "\nnot timed" : "";
  return '\n' + text_of(sum) + (fold.size() == 1 ? "" : ", " + text_of(sum / count) + " each");
}

bool has_failed(const Fold& fold) { return fold.front()->state == TracedTask::State::failed; }

class Drawing {
 public:
  explicit Drawing(const Timeline& timeline)
      : timeline_(timeline),
        folds_(fold_repeats(timeline)),
        box_of_(timeline.nodes().size()),
        is_folded_(folds_.size() < timeline.nodes().size()) {
    for (std::size_t box = 0; box < folds_.size(); ++box) {
      for (const Node* task : folds_[box]) box_of_[timeline.index_of(task->number)] = box;
    }
    for (const Node& task : timeline.nodes()) collect_arrows_to(task);
    const std::vector<const Node*>& path = timeline.critical_path().tasks;
    for (std::size_t step = 1; step < path.size(); ++step) {
      arrows_[{box_of(*path[step]), box_of(*path[step - 1])}].is_critical = true;
    }
    drawn_ = std::min(folds_.size(), kMostBoxes);
    if (arrows_.size() > kMostEdges) {
      drawn_ = std::min(drawn_, std::next(arrows_.begin(), kMostEdges)->first.first + 1);
    }
    first_failure_ = std::ranges::find_if(folds_, has_failed) - folds_.begin();
  }

  void write(std::ostream& out) {
    Canvas canvas(title());
    std::vector<std::size_t> vertex_of(folds_.size());
    for (std::size_t box = 0; box < folds_.size(); ++box) {
      if (is_drawn(box)) vertex_of[box] = add_box(canvas, box);
    }
    if (is_dense()) canvas.hurry();
    for (const auto& [ends, arrow] : arrows_) {
      const auto [to, from] = ends;
      if (is_drawn(to) && is_drawn(from))
        canvas.add_edge(vertex_of[from], vertex_of[to], look_of(arrow, from >= to));
    }
    canvas.write(out);
  }

 private:
  [[nodiscard]] std::size_t box_of(const Node& task) const {
    return box_of_[timeline_.index_of(task.number)];
  }

  [[nodiscard]] bool is_drawn(std::size_t box) const {
    return box < drawn_ || box == first_failure_;
  }
  [[nodiscard]] bool is_dense() const { return arrows_.size() > kMostLabelledEdges; }

  [[nodiscard]] std::string title() const {
    std::string text = timeline_.extent();
    if (folds_.empty()) return text;
    if (is_folded_) text += ", with repeats folded. Dotted edges lead to a later repeat.";
    if (drawn_ < folds_.size()) {
      text += "\nThe first " + std::to_string(drawn_) + " of " + std::to_string(folds_.size()) +
              " boxes are drawn.";
    }
    if (const Path& path = timeline_.critical_path(); !path.tasks.empty()) {
      text += "\nThe critical path, in bold blue, takes " + text_of(path.length) + '.';
    }
    return text +
           "\nRed edges cost an event. Dashed ones were implied or already met.\nYellow tasks ran "
           "on "
           "the host.\n ";
  }

  // A wait for a lane serves the latest dependency there.
  void collect_arrows_to(const Node& task) {
    std::map<plan::LaneId, std::uint64_t> latest_on;
    for (const std::uint64_t number : task.follows) {
      if (const auto& stamp = timeline_[number].stamp) latest_on[stamp->lane] = number;
    }
    std::set<std::uint64_t> explained;
    for (const Edge& edge : task.edges) {
      const Node& earlier = timeline_[edge.from];
      if (!explained.insert(edge.from).second && edge.hazard == graph::Hazard::storage) continue;
      Arrow& arrow = arrows_[{box_of(task), box_of(earlier)}];
      arrow.reasons.emplace(edge.buffer, edge.hazard);
      ++arrow.count;
      if (!earlier.stamp || !task.stamp) continue;
      const plan::LaneId lane = earlier.stamp->lane;
      const bool crosses_lanes = lane != task.stamp->lane;
      arrow.crossing_lanes += crosses_lanes;
      // Waits keep a lane's order around a timed task, which is no cost of the edge.
      const bool is_in_order = timeline_.record().mapping != Mapping::out_of_order_queue;
      arrow.costing_events += (crosses_lanes || !is_in_order) && latest_on[lane] == edge.from &&
                              std::ranges::count(task.waits, lane, &plan::Stamp::lane) != 0;
    }
  }

  [[nodiscard]] Attributes look_of(const Arrow& arrow, bool leads_back) const {
    Attributes look{{is_dense() ? "tooltip" : "label", label_for(arrow)}};
    if (leads_back && is_folded_) look.insert({{"style", "dotted"}, {"constraint", "false"}});
    if (arrow.is_critical) look.insert({{"color", kCriticalColor}, {"penwidth", "2.5"}});
    if (2 * arrow.costing_events >= arrow.count) {
      look.insert({{"color", kEventColor}, {"fontcolor", kEventColor}, {"penwidth", "1.5"}});
    } else if (2 * arrow.crossing_lanes > arrow.count) {
      look.insert({{"style", "dashed"}, {"color", "gray50"}, {"fontcolor", "gray40"}});
    }
    return look;
  }

  std::size_t add_box(Canvas& canvas, std::size_t box) {
    const Fold& fold = folds_[box];
    const Node& first = *fold.front();
    std::set<std::string> queues;
    std::set<std::size_t> devices;
    for (const Node* task : fold) {
      if (!task->stamp) continue;
      const std::size_t lane =
          task->track.rfind("lane");  // All lanes share the out-of-order queue.
      queues.insert(lane == std::string::npos ? task->track
                                              : task->track.substr(0, lane) + "queue 0");
      devices.insert(task->device.value_or(0));
    }
    std::string label = heading_of(fold);
    if (timeline_.record().history.is_traced()) label += times_of(fold);
    if (queues.size() > 1) label += "\non " + counted(queues.size(), "queue");
    if (queues.size() > 1 && timeline_.record().devices.size() > 1) {
      label += " of " + (devices.size() == 1 ? "device " + std::to_string(*devices.begin())
                                             : counted(devices.size(), "device"));
    }
    if (fold.size() == 1 && first.is_timed_aside) label += "\ntimed on a side queue";

    Attributes look;
    if (first.state == TracedTask::State::failed) {
      label += "\nfailed: " + one_line(first.failure);
      look["fillcolor"] = kFailureColor;
    } else if (first.state == TracedTask::State::skipped) {
      label += "\nskipped";
      look = {{"style", "rounded,filled,dashed"}, {"fillcolor", "gray90"}, {"fontcolor", "gray30"}};
    } else if (first.track.empty()) {
      label += "\nnot started";
      look["style"] = "rounded,dashed";
    } else if (queues.empty()) {
      look["fillcolor"] = kHostColor;
    }
    if (std::ranges::any_of(fold, &Node::is_on_critical_path)) {
      look.insert({{"color", kCriticalColor}, {"penwidth", "2.5"}});
    }
    look["label"] = escaped(label);
    const std::size_t vertex =
        canvas.add_node(std::move(look), queues.size() == 1 ? *queues.begin() : "");
    if (is_folded_ || !first.stamp || box >= drawn_) return vertex;

    // An unseen edge makes each queue a column in running order.
    const auto [tail, is_first] = tails_.try_emplace(first.stamp->lane, box);
    const std::size_t before = std::exchange(tail->second, box);
    if (!is_first && !arrows_.contains({box, before})) {
      canvas.add_edge(before, box, {{"style", "invis"}});
    }
    return vertex;
  }

  const Timeline& timeline_;
  std::vector<Fold> folds_;
  std::vector<std::size_t> box_of_;
  bool is_folded_;
  std::size_t drawn_ = 0;
  std::size_t first_failure_ = 0;
  std::map<std::pair<std::size_t, std::size_t>, Arrow> arrows_;  // By head, then tail.
  std::map<plan::LaneId, std::size_t> tails_;
};

}  // namespace

void write_dot(std::ostream& out, const Timeline& timeline) { Drawing(timeline).write(out); }

}  // namespace clweave::inspect
