#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runtime/inspect/history.h"

namespace clweave::inspect {

/// The longest chain of dependent tasks, by their measured times.
struct Path {
  Duration length{};
  std::vector<const Node*> tasks;
};

/// Tasks that do not overlap, in the order of their starts.
struct Track {
  std::string name;
  std::vector<const Node*> tasks;
};

inline bool has_run(const Node& node) { return node.started && node.ended; }
/// A loop only waits for the tasks that it submits.
inline bool has_worked(const Node& node) {
  return has_run(node) && node.kind != TracedTask::Kind::loop;
}

/// A record with all its times on the host's clock, and only the edges between kept tasks.
class Timeline {
 public:
  explicit Timeline(Record record);
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;

  [[nodiscard]] const Record& record() const { return record_; }
  [[nodiscard]] const std::deque<Node>& nodes() const { return record_.history.nodes; }
  [[nodiscard]] std::size_t index_of(std::uint64_t number) const {
    return number - nodes().front().number;
  }
  [[nodiscard]] const Node& operator[](std::uint64_t number) const {
    return nodes()[index_of(number)];
  }
  /// As submitted, but with the tasks of a loop in its place, and each after all that it follows.
  [[nodiscard]] const std::vector<const Node*>& in_program_order() const { return order_; }

  /// As in "Tasks 1 to 1000 of 1200".
  [[nodiscard]] std::string extent() const;
  /// Every task that has run is on one.
  [[nodiscard]] std::vector<Track> tracks() const;

  /// Empty without a trace.
  [[nodiscard]] const Path& critical_path() const { return critical_path_; }
  /// What it would be with only the edges that `counts`.
  [[nodiscard]] Path longest_path(const std::function<bool(const Edge&)>& counts) const;

 private:
  void convert_times(std::size_t device);
  void link_loops();
  void list_dependencies();
  void put_dependencies_first();

  Record record_;
  std::vector<const Node*> order_;
  Path critical_path_;
};

}  // namespace clweave::inspect
