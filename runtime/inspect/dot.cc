#include "runtime/inspect/dot.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "runtime/inspect/canvas.h"

namespace clweave::inspect {
namespace {

const char* name_of(graph::Hazard hazard) {
  switch (hazard) {
    case graph::Hazard::read_after_write:
      return "RAW";
    case graph::Hazard::write_after_read:
      return "WAR";
    case graph::Hazard::write_after_write:
      return "WAW";
    case graph::Hazard::storage:
      return "storage";
  }
  return "";
}

class Drawing {
 public:
  Drawing(const History& history, std::uint64_t task_count, Mapping mapping)
      : history_(history),
        has_one_queue_(mapping != Mapping::in_order_queues),
        canvas_(title(task_count), "queue") {
    for (std::uint64_t number = history.first(); number <= history.last(); ++number) {
      add_node(history[number]);
    }
    for (std::uint64_t number = history.first(); number <= history.last(); ++number) {
      add_edges(history[number]);
    }
  }

  void write(std::ostream& out) const { canvas_.write(out); }

 private:
  [[nodiscard]] std::string title(std::uint64_t task_count) const {
    if (task_count == 0) return "no tasks";
    return "Tasks " + std::to_string(history_.first()) + " to " + std::to_string(history_.last()) +
           " of " + std::to_string(task_count) +
           "\nRed edges cost an event. Dashed ones were implied or already met. Yellow tasks ran "
           "on the host.";
  }

  [[nodiscard]] std::size_t vertex_of(std::uint64_t number) const {
    return number - history_.first();
  }

  void add_node(const History::Node& node) {
    Attributes attributes{{"label", escaped(node.name) + " #" + std::to_string(node.number)}};
    if (node.is_timed) attributes["label"] += "\\ntimed on a side queue";
    if (!node.stamp) {
      attributes.insert(node.ran_on_host ? std::pair("fillcolor", kHostColor)
                                         : std::pair("style", "rounded,dashed"));
      canvas_.add_node(std::move(attributes), std::nullopt);
      return;
    }
    const std::size_t vertex =
        canvas_.add_node(std::move(attributes), has_one_queue_ ? 0 : node.stamp->lane);
    // An unseen edge makes each queue a column in running order.
    const auto [tail, is_first] = tails_.try_emplace(node.stamp->lane, node.number);
    const std::uint64_t before = std::exchange(tail->second, node.number);
    if (is_first || std::ranges::count(node.edges, before, &History::Edge::from) != 0) return;
    canvas_.add_edge(vertex_of(before), vertex, {{"style", "invis"}});
  }

  // One arrow for each earlier task, listing all its reasons.
  void add_edges(const History::Node& node) {
    std::map<std::uint64_t, std::set<std::string>, std::greater<>> reasons;
    for (const History::Edge& edge : node.edges) {
      if (edge.from < history_.first() || edge.from > history_.last()) continue;
      if (edge.hazard == graph::Hazard::storage && reasons.contains(edge.from)) continue;
      reasons[edge.from].insert(escaped(' ' + edge.buffer) + ": " + name_of(edge.hazard) + " ");
    }
    // A wait for a lane serves the latest dependency there, which comes first.
    std::set<plan::LaneId> unexplained_waits;
    for (const plan::Stamp wait : node.waits) unexplained_waits.insert(wait.lane);

    for (const auto& [from, lines] : reasons) {
      Attributes attributes;
      for (const std::string& line : lines) attributes["label"] += line + "\\l";

      const std::optional<plan::Stamp>& source = history_[from].stamp;
      const bool are_on_lanes = source && node.stamp;
      if (are_on_lanes && unexplained_waits.erase(source->lane) != 0) {
        attributes.insert(
            {{"color", kEventColor}, {"fontcolor", kEventColor}, {"penwidth", "2.5"}});
      } else if (are_on_lanes && source->lane != node.stamp->lane) {
        attributes.insert({{"style", "dashed"}, {"color", "gray50"}, {"fontcolor", "gray40"}});
      }
      canvas_.add_edge(vertex_of(from), vertex_of(node.number), std::move(attributes));
    }
  }

  const History& history_;
  bool has_one_queue_;
  Canvas canvas_;
  std::map<plan::LaneId, std::uint64_t> tails_;
};

}  // namespace

void write_dot(std::ostream& out, const History& history, std::uint64_t task_count,
               Mapping mapping) {
  Drawing(history, task_count, mapping).write(out);
}

}  // namespace clweave::inspect
