#pragma once

#include <vector>

#include "runtime/replay/bundle_kernels.h"
#include "runtime/replay/footprint.h"
#include "runtime/replay/lowering.h"
#include "runtime/replay/script.h"

namespace clweave::replay {

/// All of a graph that never changes once it is recorded.
struct Blueprint {
  Blueprint(api::State& state, Script recorded);
  Blueprint(const Blueprint&) = delete;
  Blueprint& operator=(const Blueprint&) = delete;

  /// A buffer from outside, and what a replay may do to it.
  struct Outside {
    RootId root;
    Footprint footprint;
  };

  Script script;
  /// Call by call. It is right whatever a replay's arguments are.
  Lowering plain;
  /// Empty if nothing may be fused.
  std::optional<Lowering> fused;
  BundleKernels bundles;
  std::vector<Outside> slots;
  /// By address of the record.
  std::vector<Outside> captured;
  /// Slices whose length each replay decides. A launch that writes only empty ones does nothing.
  std::vector<ValueId> changing_spans;
};

}  // namespace clweave::replay
