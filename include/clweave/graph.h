#pragma once

#include <iosfwd>
#include <memory>
#include <utility>

namespace clweave {

namespace replay {
class GraphRecord;
}

/// A shared handle to recorded tasks, from `Runtime::record`. It keeps their kernels and buffers
/// alive. Any number of threads may replay it.
class Graph {
 public:
  Graph() = default;
  explicit Graph(std::shared_ptr<replay::GraphRecord> record) : record_(std::move(record)) {}

  /// Writes the present plan for Graphviz: its lanes, what is fused, why the rest is not, and which
  /// scratch buffers share storage.
  void dump_dot(std::ostream& out) const;

  [[nodiscard]] const std::shared_ptr<replay::GraphRecord>& record() const { return record_; }

 private:
  std::shared_ptr<replay::GraphRecord> record_;
};

}  // namespace clweave
