#pragma once

// Before the sparse graph, which declares a `get` that would hide the one that this needs.
#include <boost/pending/disjoint_sets.hpp>

#include <clweave/access_mode.h>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/range/iterator_range.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "runtime/graph/byte_range.h"

namespace clweave::plan {

/// A task of a whole graph. Tasks are numbered in an order in which they may run.
using Node = std::uint32_t;
using Nodes = std::vector<Node>;
inline constexpr Node kNoNode = ~Node{0};

/// The size of a buffer that only a replay will tell.
inline constexpr std::size_t kUnbounded = std::size_t{1} << 62;

struct Access {
  std::uint32_t buffer;
  graph::ByteRange bytes;
  AccessMode mode;
};

/// The dependencies of a whole graph, less those that others nearby imply. Looking only nearby
/// keeps it linear; the lanes' vector clocks drop the waits that remain redundant.
class Dag {
 public:
  /// `find(node, earlier)` appends the nodes that one must follow, in any order and more than once.
  Dag(Node size, const std::function<void(Node, Nodes&)>& find);
  /// By the hazards of the accesses that `find(node, accesses)` appends.
  static Dag of_hazards(Node size, const std::function<void(Node, std::vector<Access>&)>& find);

  [[nodiscard]] Node size() const { return static_cast<Node>(successor_counts_.size()); }
  [[nodiscard]] auto predecessors(Node node) const {
    return boost::make_iterator_range(boost::adjacent_vertices(node, graph_));
  }
  [[nodiscard]] std::size_t successor_count(Node node) const { return successor_counts_[node]; }
  /// The nearest of the nodes that precede this one.
  [[nodiscard]] Nodes near_ancestors(Node node) const;
  /// The graph of groups, given in an order in which they may run.
  [[nodiscard]] Dag contracted(std::span<const Nodes> groups) const;

 private:
  // Edges point to predecessors.
  boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, boost::no_property,
                                     boost::no_property, Node>
      graph_;
  std::vector<std::uint32_t> successor_counts_;
};

}  // namespace clweave::plan
