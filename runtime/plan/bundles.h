#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "runtime/plan/dag.h"
#include "runtime/plan/demand.h"

namespace clweave::plan {

/// About what a launch costs the host, on NVIDIA and on PoCL.
inline constexpr Duration kLaunchCost = std::chrono::microseconds(4);

/// What one launch passes to a kernel. Each list is sorted.
struct BundleInputs {
  void add(const BundleInputs& more);

  std::vector<std::uint32_t> buffers;
  std::vector<std::uint64_t> live_words;
};

/// A generated kernel that runs other launches.
struct BundleKernel {
  [[nodiscard]] bool takes(const BundleInputs& inputs) const {
    return inputs.buffers.size() <= buffers && inputs.live_words.size() <= live_words;
  }

  std::size_t buffers = 0;
  std::size_t live_words = 0;
};

struct BundleCandidate {
  /// The kernel that can run it, if any.
  std::optional<std::uint32_t> kernel;
  /// Its time in a single work-group, if it may run in one.
  std::optional<Duration> in_one_group;
  BundleInputs inputs;
  /// It may take any time, so nothing that need not may come to wait for it.
  bool runs_on_host = false;
};

/// One launch. Its strands are independent. One work-group runs the tasks of a strand in order,
/// unless there is only one, which may then have several.
using Bundle = std::vector<Nodes>;

/// Puts every task in a bundle, which may hold it alone. They come in an order in which they may
/// run.
std::vector<Bundle> find_bundles(const Dag& dag, std::span<const BundleCandidate> tasks,
                                 std::span<const BundleKernel> kernels, std::size_t compute_units);

}  // namespace clweave::plan
