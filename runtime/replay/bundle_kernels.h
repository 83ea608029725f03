#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/fuse/bundle_text.h"
#include "runtime/plan/bundles.h"
#include "runtime/replay/lowering.h"

namespace clweave::replay {

/// The generated kernels that can run a recording's small launches. They are built once, and serve
/// whichever bundles the costs later call for.
struct BundleKernels {
  /// No launch with more items is worth sharing one.
  static constexpr std::size_t kMostItems = std::size_t{1} << 16;

  struct Kernel {
    fuse::BundleText text;
    std::shared_ptr<exec::KernelRecord> record;
  };

  struct Seat {
    std::optional<std::uint32_t> kernel;
    std::uint32_t variant = 0;
    plan::BundleInputs inputs;
    /// Why there is none, if there is a reason to tell.
    std::string obstacle;
  };

  std::vector<Kernel> kernels;
  /// By unit.
  std::vector<Seat> seats;
};

BundleKernels build_bundle_kernels(api::State& state, const Script& script,
                                   const Lowering& lowering);

/// Whether a row can hold these ids.
bool fits_in_row(const SettledRange& range);

/// Names the words of a value, or a slice's offset, that a bundle takes as an argument.
std::uint64_t live_key(ValueId value, std::size_t axes = 0);
std::uint64_t live_key(const Lowering& lowering, const View& slice);

}  // namespace clweave::replay
