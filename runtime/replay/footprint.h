#pragma once

#include <clweave/access_mode.h>

#include <optional>
#include <utility>
#include <vector>

#include "runtime/graph/interval_map.h"
#include "runtime/replay/script.h"

namespace clweave::replay {

/// What many tasks do to one buffer, as if they were one.
struct Footprint {
  /// Of the views, which may be more than is touched.
  graph::ByteRange hull;
  /// Those that are written come first, as a task's first use speaks for its window.
  std::vector<std::pair<graph::ByteRange, AccessMode>> pieces;

  [[nodiscard]] bool is_written() const { return !pieces.empty() && writes(pieces[0].second); }
  /// Adds the uses of a root that lies at `root`, all within one window.
  void add_uses(exec::Task& task, const detail::BufferView& root, graph::ByteRange window) const;
};

class FootprintSum {
 public:
  /// In program order. Unless it `is_certain` to run, a task overwrites nothing for sure.
  void add(const Operand& operand, bool is_certain);
  [[nodiscard]] Footprint total() const;

 private:
  graph::ByteRange hull_;
  graph::IntervalMap<std::optional<AccessMode>> modes_{plan::kUnbounded};
};

}  // namespace clweave::replay
