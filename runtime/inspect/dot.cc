#include "runtime/inspect/dot.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/graphviz.hpp>
#include <boost/graph/subgraph.hpp>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

namespace clweave::inspect {
namespace {

using Attributes = std::map<std::string, std::string>;
using Graph = boost::subgraph<boost::adjacency_list<
    boost::vecS, boost::vecS, boost::bidirectionalS,
    boost::property<boost::vertex_attribute_t, Attributes>,
    boost::property<boost::edge_index_t, int, boost::property<boost::edge_attribute_t, Attributes>>,
    boost::property<boost::graph_name_t, std::string,
                    boost::property<boost::graph_graph_attribute_t, Attributes,
                                    boost::property<boost::graph_vertex_attribute_t, Attributes,
                                                    boost::property<boost::graph_edge_attribute_t,
                                                                    Attributes>>>>>>;

constexpr const char* kFont = "Helvetica";
constexpr const char* kEventColor = "#d1342b";

// Boost.Graph escapes quotes. Graphviz also reads backslashes and entities in a label.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (c == '\\') {
      result += "\\\\";
    } else if (c == '&') {
      result += "&amp;";
    } else if (c == '\n') {
      result += "\\n";
    } else {
      result += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return result;
}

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
      : history_(history), has_one_queue_(mapping != Mapping::in_order_queues) {
    boost::get_property(graph_, boost::graph_name) = "clweave";
    boost::get_property(graph_, boost::graph_graph_attribute) = {
        {"label", title(task_count)}, {"labelloc", "t"},   {"fontname", kFont},
        {"fontsize", "12"},           {"newrank", "true"}, {"ranksep", "0.25"}};
    boost::get_property(graph_, boost::graph_vertex_attribute) = {
        {"shape", "box"},    {"style", "rounded,filled"}, {"fillcolor", "white"},
        {"fontname", kFont}, {"fontsize", "12"},          {"height", "0.35"}};
    boost::get_property(graph_, boost::graph_edge_attribute) = {
        {"fontname", kFont}, {"fontsize", "10"}, {"arrowsize", "0.7"}};
    for (std::uint64_t number = history.first(); number <= history.last(); ++number) {
      add_node(history[number]);
    }
    for (std::uint64_t number = history.first(); number <= history.last(); ++number) {
      add_edges(history[number]);
    }
  }

  void write(std::ostream& out) const { boost::write_graphviz(out, graph_); }

 private:
  [[nodiscard]] std::string title(std::uint64_t task_count) const {
    if (task_count == 0) return "no tasks";
    return "Tasks " + std::to_string(history_.first()) + " to " + std::to_string(history_.last()) +
           " of " + std::to_string(task_count) +
           "\\nRed edges cost an event. Dashed ones were implied or already met. Yellow tasks ran "
           "on the host.";
  }

  [[nodiscard]] std::size_t vertex_of(std::uint64_t number) const {
    return number - history_.first();
  }

  Graph& cluster_of(plan::LaneId lane) {
    if (has_one_queue_) lane = 0;
    Graph*& cluster = clusters_[lane];
    if (cluster == nullptr) {
      cluster = &graph_.create_subgraph();
      boost::get_property(*cluster, boost::graph_name) = "cluster_" + std::to_string(lane);
      boost::get_property(*cluster, boost::graph_graph_attribute) = {
          {"label", "queue " + std::to_string(lane)},
          {"style", "rounded,filled"},
          {"color", "#b8c4d4"},
          {"fillcolor", "#eef2f8"}};
    }
    return *cluster;
  }

  void add_node(const History::Node& node) {
    const auto vertex = boost::add_vertex(graph_);
    Attributes& attributes = boost::get(boost::vertex_attribute, graph_)[vertex];
    attributes["label"] = escaped(node.name) + " #" + std::to_string(node.number);
    if (node.is_timed) attributes["label"] += "\\ntimed on a side queue";
    if (!node.stamp) {
      attributes.insert(node.ran_on_host ? std::pair("fillcolor", "#fdf0cd")
                                         : std::pair("style", "rounded,dashed"));
      return;
    }
    boost::add_vertex(vertex, cluster_of(node.stamp->lane));
    // An unseen edge makes each queue a column in running order.
    const auto [tail, is_first] = tails_.try_emplace(node.stamp->lane, node.number);
    const std::uint64_t before = std::exchange(tail->second, node.number);
    if (is_first || std::ranges::count(node.edges, before, &History::Edge::from) != 0) return;
    const auto edge = boost::add_edge(vertex_of(before), vertex, graph_).first;
    boost::get(boost::edge_attribute, graph_)[edge] = {{"style", "invis"}};
  }

  // One arrow for each earlier task, listing all its reasons.
  void add_edges(const History::Node& node) {
    std::map<std::uint64_t, std::set<std::string>, std::greater<>> reasons;
    for (const History::Edge& edge : node.edges) {
      if (edge.from < history_.first() || edge.from > history_.last()) continue;
      if (edge.hazard == graph::Hazard::storage && reasons.contains(edge.from)) continue;
      reasons[edge.from].insert(" " + escaped(edge.buffer) + ": " + name_of(edge.hazard) + " ");
    }
    // A wait for a lane serves the latest dependency there, which comes first.
    std::set<plan::LaneId> unexplained_waits;
    for (const plan::Stamp wait : node.waits) unexplained_waits.insert(wait.lane);

    for (const auto& [from, lines] : reasons) {
      const auto edge = boost::add_edge(vertex_of(from), vertex_of(node.number), graph_).first;
      Attributes& attributes = boost::get(boost::edge_attribute, graph_)[edge];
      for (const std::string& line : lines) attributes["label"] += line + "\\l";

      const std::optional<plan::Stamp>& source = history_[from].stamp;
      if (!source || !node.stamp) continue;
      if (unexplained_waits.erase(source->lane) != 0) {
        attributes.insert(
            {{"color", kEventColor}, {"fontcolor", kEventColor}, {"penwidth", "2.5"}});
      } else if (source->lane != node.stamp->lane) {
        attributes.insert({{"style", "dashed"}, {"color", "gray50"}, {"fontcolor", "gray40"}});
      }
    }
  }

  const History& history_;
  bool has_one_queue_;
  Graph graph_;
  std::map<plan::LaneId, Graph*> clusters_;
  std::map<plan::LaneId, std::uint64_t> tails_;
};

}  // namespace

void write_dot(std::ostream& out, const History& history, std::uint64_t task_count,
               Mapping mapping) {
  Drawing(history, task_count, mapping).write(out);
}

}  // namespace clweave::inspect
