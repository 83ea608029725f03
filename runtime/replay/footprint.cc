#include "runtime/replay/footprint.h"

#include <algorithm>

namespace clweave::replay {

void Footprint::add_uses(exec::Task& task, const detail::BufferView& root,
                         graph::ByteRange window) const {
  for (const auto& [bytes, mode] : pieces) {
    if (bytes.begin >= root.bytes) continue;
    task.uses.push_back(
        {.buffer = root.record.get(),
         .bytes = {root.offset + bytes.begin, root.offset + std::min(bytes.end, root.bytes)},
         .mode = mode,
         .window = std::exchange(window, {})});
  }
}

// A plain write counts as a read too: whether spoiled bytes stay spoiled depends on the order
// within.
void FootprintSum::add(const Operand& operand, bool is_certain) {
  hull_ = hull_.hull(operand.view.bounds);
  operand.for_each_access([&](graph::ByteRange bytes, AccessMode mode) {
    modes_.update(bytes, [&](std::optional<AccessMode>& sum) {
      if (!sum && (mode == AccessMode::read || (mode == AccessMode::overwrite && is_certain))) {
        sum = mode;
      } else if (writes(mode) && sum != AccessMode::overwrite) {
        sum = AccessMode::read_write;
      }
    });
  });
}

Footprint FootprintSum::total() const {
  Footprint total{hull_, {}};
  auto& pieces = total.pieces;
  modes_.for_each({0, plan::kUnbounded}, [&](graph::ByteRange bytes,
                                             std::optional<AccessMode> mode) {
    if (!mode) return;
    if (!pieces.empty() && pieces.back().first.end == bytes.begin && pieces.back().second == mode) {
      pieces.back().first.end = bytes.end;
    } else {
      pieces.emplace_back(bytes, *mode);
    }
  });
  std::stable_partition(pieces.begin(), pieces.end(),
                        [](const auto& piece) { return writes(piece.second); });
  return total;
}

}  // namespace clweave::replay
