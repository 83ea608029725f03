#pragma once

#include <clweave/range.h>

#include <utility>

#include "runtime/plan/stamp.h"

namespace clweave::plan {

/// Keeps one kernel from running over two different grids at once. Launches over the same grid, at
/// any offsets but zero, still overlap.
class GridOrder {
 public:
  /// Adds what the next launch must follow.
  void follow(const detail::Grid& grid, Frontier& dependencies) {
    const Form form{grid.global, grid.local, grid.offset.values == detail::Extent().values};
    if (form != form_) {
      form_ = form;
      // A refused launch has no stamp to stand for those before it.
      if (current_.begin() != current_.end()) earlier_ = std::exchange(current_, {});
    }
    for (const Stamp stamp : earlier_) dependencies.add(stamp);
  }
  void note_launch(Stamp stamp) { current_.add(stamp); }

 private:
  struct Form {
    detail::Extent global;
    detail::Extent local;
    bool starts_at_zero = true;
    friend bool operator==(const Form&, const Form&) = default;
  };

  Form form_;
  Frontier current_;
  Frontier earlier_;
};

}  // namespace clweave::plan
