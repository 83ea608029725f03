#pragma once

#include <boost/container/small_vector.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/graph/hazard.h"
#include "runtime/plan/stamp.h"

namespace clweave::inspect {

/// A bounded part of the task graph, kept for drawing. Tasks are numbered from 1 in program order.
class History {
 public:
  struct Edge {
    std::uint64_t from;
    graph::Hazard hazard;
    std::string buffer;
  };

  struct Node {
    /// The rows of a rectangle all give the same edge.
    void add_edge(std::uint64_t from, graph::Hazard hazard, const std::string& buffer) {
      if (edges.empty() || edges.back().from != from || edges.back().hazard != hazard ||
          edges.back().buffer != buffer) {
        edges.push_back({from, hazard, buffer});
      }
    }

    std::uint64_t number = 0;
    std::string name;
    boost::container::small_vector<Edge, 3> edges;
    /// Empty if the task never reached a lane.
    std::optional<plan::Stamp> stamp;
    bool ran_on_host = false;
    /// It ran on a profiling queue beside its lane's.
    bool is_timed = false;
    /// The events that it waited for.
    boost::container::small_vector<plan::Stamp, 2> waits;
  };

  static constexpr std::uint64_t kFirstTasks = 1000;
  static constexpr std::uint64_t kLatestTasks = 10000;

  /// Keeping only the first tasks costs nothing once they are in.
  explicit History(bool keeps_latest)
      : nodes_(keeps_latest ? kLatestTasks : kFirstTasks), keeps_latest_(keeps_latest) {}

  [[nodiscard]] bool wants(std::uint64_t number) const {
    return keeps_latest_ || number <= kFirstTasks;
  }
  /// Whether an edge from `earlier` to a task after `number` could still be drawn.
  [[nodiscard]] bool may_draw(std::uint64_t earlier, std::uint64_t number) const {
    return wants(number) && number - earlier < nodes_.size();
  }

  /// Numbers come in order, without gaps.
  Node& add(std::uint64_t number, std::string name) {
    last_ = number;
    Node& node = nodes_[number % nodes_.size()];
    node.number = number;
    node.name = std::move(name);
    node.edges.clear();
    node.stamp.reset();
    node.ran_on_host = node.is_timed = false;
    node.waits.clear();
    return node;
  }

  /// Null if the task is not kept.
  Node* find(std::uint64_t number) {
    return number >= first() && number <= last_ ? &nodes_[number % nodes_.size()] : nullptr;
  }

  /// The numbers of the kept tasks. With none, `last` is 0.
  [[nodiscard]] std::uint64_t first() const {
    return last_ < nodes_.size() ? 1 : last_ - nodes_.size() + 1;
  }
  [[nodiscard]] std::uint64_t last() const { return last_; }
  const Node& operator[](std::uint64_t number) const { return nodes_[number % nodes_.size()]; }

 private:
  std::vector<Node> nodes_;  // A ring.
  std::uint64_t last_ = 0;
  bool keeps_latest_;
};

}  // namespace clweave::inspect
