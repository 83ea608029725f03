#pragma once

#include <cstddef>
#include <vector>

#include "runtime/replay/bundle_kernels.h"
#include "runtime/replay/footprint.h"

namespace clweave::replay {

class Run;

/// One launch of a bundle kernel, with its table on the device.
class BundleLaunch {
 public:
  /// `items` has for each unit the size of the range that it was measured with.
  BundleLaunch(api::State& state, const Script& script, const Lowering& lowering,
               const BundleKernels& kernels, const plan::Bundle& bundle,
               std::span<const std::size_t> items);

  /// It is the same launch in every replay.
  [[nodiscard]] bool is_fixed() const { return is_fixed_; }
  [[nodiscard]] std::size_t groups() const {
    return grid_.global.values[0] / grid_.local.values[0];
  }
  /// Nothing if this replay has a range far beyond the plan's, or a slice that a row cannot name.
  [[nodiscard]] std::optional<exec::Task> task_for(api::State& state, Run& run) const;

  /// Tells the executor's cost model one bundle from another.
  plan::Magnitude magnitude = 0;

 private:
  class Table;

  struct Buffer {
    RootId root;
    Footprint footprint = {};
    std::size_t alignment = 1;
  };

  struct Live {
    enum class Kind { value, range, offset };

    Kind kind;
    ValueId value;
    std::size_t first_word;
    /// For a range, its axes and its most items. For an offset, its buffer and its alignment.
    std::size_t which = 0;
    std::size_t limit = 0;
  };

  bool write_live(const Live& live, const Run& run, std::span<cl_uint> words) const;

  const BundleKernels::Kernel& kernel_;
  detail::Grid grid_;
  detail::BufferView table_;
  std::size_t local_bytes_ = 0;
  std::vector<Buffer> buffers_;
  std::vector<Live> live_;
  bool is_fixed_ = true;
};

/// Where each `local` argument of a launch starts in a bundle's block, and last where they end.
std::vector<std::size_t> local_offsets(const Script& script, const Call& call);

/// CPU drivers compile a kernel again at its first launch, which should not happen in a replay.
void warm_up(api::State& state, const BundleKernels::Kernel& kernel);

}  // namespace clweave::replay
