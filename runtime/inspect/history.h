#pragma once

#include <clweave/counters.h>
#include <clweave/options.h>
#include <clweave/traced_task.h>
#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/graph/hazard.h"
#include "runtime/inspect/device_clock.h"
#include "runtime/plan/stamp.h"

namespace clweave::inspect {

/// The accesses to one buffer that make a task follow an earlier one.
struct Edge {
  /// Other storage for the later task would remove it.
  [[nodiscard]] bool is_false() const {
    return hazard != graph::Hazard::read_after_write && !is_token;
  }

  std::uint64_t from;
  graph::Hazard hazard;
  /// The order is all that the program wants from it.
  bool is_token;
  std::string buffer;
  friend bool operator==(const Edge&, const Edge&) = default;
};

// NOLINTNEXTLINE(bugprone-exception-escape): small_vector's move cannot allocate here
struct Node : TracedTask {
  /// The rows of a rectangle all give the same edge.
  void add_edge(Edge edge) {
    if (edges.empty() || edges.back() != edge) edges.push_back(std::move(edge));
  }

  /// The names of the first few that it uses.
  std::string buffers;
  boost::container::small_vector<Edge, 2> edges;
  std::size_t edges_counted = 0;
  /// The loop that submitted it, or 0.
  std::uint64_t loop = 0;
  /// Empty if the task never reached a lane.
  std::optional<plan::Stamp> stamp;
  /// It ran on a profiling queue beside its lane's.
  bool is_timed_aside = false;
  /// The events that it waited for.
  boost::container::small_vector<plan::Stamp, 2> waits;
  /// Just before the driver got it.
  Clock::time_point issued;
  DeviceTimes device_times;
};

/// A bounded part of the task graph. Tasks are numbered from 1 in the order of submission.
class History {
 public:
  static constexpr std::uint64_t kFirstTasks = 1000;
  static constexpr std::uint64_t kLatestTasks = 100'000;
  static constexpr std::size_t kMostEdges = 400'000;

  /// Without a trace it keeps only the first tasks, which costs nothing once they are in.
  explicit History(bool is_traced) : last_wanted_(is_traced ? ~std::uint64_t{0} : kFirstTasks) {}

  [[nodiscard]] bool is_traced() const { return last_wanted_ != kFirstTasks; }
  [[nodiscard]] bool wants(std::uint64_t number) const { return number <= last_wanted_; }
  /// Whether a write after `number` should still get its edge from a reader that has finished.
  [[nodiscard]] bool wants_reader(std::uint64_t reader, std::uint64_t number) const {
    return wants(number) && number - reader < kReadersRemembered;
  }

  /// Numbers come in order, without gaps.
  Node& add(std::uint64_t number, std::string name, TracedTask::Kind kind) {
    if (!nodes.empty()) edge_count_ += nodes.back().edges_counted = nodes.back().edges.size();
    while (nodes.size() == kLatestTasks ||
           (is_traced() && edge_count_ > kMostEdges && nodes.size() > 1)) {
      edge_count_ -= nodes.front().edges_counted;
      nodes.pop_front();
    }
    Node& node = nodes.emplace_back();
    node.number = number;
    node.name = std::move(name);
    node.kind = kind;
    node.called = Clock::now();
    return node;
  }

  /// Null if the task is not kept.
  Node* find(std::uint64_t number) {
    if (nodes.empty() || number < nodes.front().number || !wants(number)) return nullptr;
    return &nodes[number - nodes.front().number];
  }

  std::deque<Node> nodes;

 private:
  // Each new slice of a buffer copies the list of its readers.
  static constexpr std::uint64_t kReadersRemembered = 10'000;

  std::uint64_t last_wanted_;
  std::size_t edge_count_ = 0;
};

/// What a runtime knows of its past at one moment.
struct Record {
  History history;
  /// With those that the history has not kept.
  std::uint64_t task_count;
  Counters counters;
  std::vector<std::string> devices;
  Mapping mapping;
  /// Of CPU devices, or 0.
  std::size_t cores = 0;
};

}  // namespace clweave::inspect
