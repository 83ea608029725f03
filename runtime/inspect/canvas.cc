#include "runtime/inspect/canvas.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/graphviz.hpp>
#include <boost/graph/subgraph.hpp>

#include <utility>

#include "runtime/inspect/text.h"

namespace clweave::inspect {
namespace {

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

}  // namespace

// Boost.Graph escapes quotes. Graphviz also reads backslashes and entities in a label.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : printable(text)) {
    if (c == '\\') {
      result += "\\\\";
    } else if (c == '&') {
      result += "&amp;";
    } else if (c == '\n') {
      result += "\\n";
    } else {
      result += c;
    }
  }
  return result;
}

struct Canvas::Drawing {
  Graph graph;
  std::map<std::string, Graph*> columns;
};

Canvas::Canvas(std::string_view title) : drawing_(std::make_unique<Drawing>()) {
  Graph& graph = drawing_->graph;
  boost::get_property(graph, boost::graph_name) = "clweave";
  boost::get_property(graph, boost::graph_graph_attribute) = {
      {"label", escaped(title)}, {"labelloc", "t"},   {"fontname", kFont},
      {"fontsize", "12"},        {"newrank", "true"}, {"ranksep", "0.25"}};
  boost::get_property(graph, boost::graph_vertex_attribute) = {
      {"shape", "box"},    {"style", "rounded,filled"}, {"fillcolor", "white"},
      {"fontname", kFont}, {"fontsize", "12"},          {"height", "0.35"}};
  boost::get_property(graph, boost::graph_edge_attribute) = {
      {"fontname", kFont}, {"fontsize", "10"}, {"arrowsize", "0.7"}};
}

Canvas::~Canvas() = default;

std::size_t Canvas::add_node(Attributes attributes, const std::string& column) {
  Graph& graph = drawing_->graph;
  const auto vertex = boost::add_vertex(graph);
  boost::get(boost::vertex_attribute, graph)[vertex] = std::move(attributes);
  if (column.empty()) return vertex;
  Graph*& cluster = drawing_->columns[column];
  if (cluster == nullptr) {
    cluster = &graph.create_subgraph();
    boost::get_property(*cluster, boost::graph_name) =
        "cluster_" + std::to_string(drawing_->columns.size());
    boost::get_property(*cluster, boost::graph_graph_attribute) = {{"label", escaped(column)},
                                                                   {"style", "rounded,filled"},
                                                                   {"color", "#b8c4d4"},
                                                                   {"fillcolor", "#eef2f8"}};
  }
  boost::add_vertex(vertex, *cluster);
  return vertex;
}

void Canvas::add_edge(std::size_t from, std::size_t to, Attributes attributes) {
  const auto edge = boost::add_edge(from, to, drawing_->graph).first;
  boost::get(boost::edge_attribute, drawing_->graph)[edge] = std::move(attributes);
}

void Canvas::hurry() {
  boost::get_property(drawing_->graph, boost::graph_graph_attribute)
      .insert({{"splines", "line"}, {"nslimit", "2"}, {"mclimit", "0.1"}});
}

void Canvas::write(std::ostream& out) const { boost::write_graphviz(out, drawing_->graph); }

}  // namespace clweave::inspect
