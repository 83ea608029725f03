#pragma once

#include <cstddef>
#include <iterator>
#include <map>
#include <mutex>
#include <optional>

#include "runtime/graph/byte_range.h"
#include "runtime/memory/storage.h"

namespace clweave::exec {

/// The sub-buffers that one buffer may have, on a driver where they must never overlap. The first
/// to come keep their bytes for the life of the buffer. Any thread may ask.
class WindowClaims {
 public:
  /// A window that holds `wanted`, if it lies within one or clear of all.
  std::optional<graph::ByteRange> claim(graph::ByteRange wanted) {
    const std::scoped_lock lock(mutex_);
    const auto after = ends_.lower_bound(wanted.end);
    if (after != ends_.begin()) {
      const auto [begin, end] = *std::prev(after);
      if (begin <= wanted.begin && wanted.end <= end) return graph::ByteRange{begin, end};
      if (wanted.begin < end) {
        ++conflicts_;
        return std::nullopt;
      }
    }
    if (conflicts_ > kMostConflicts || ends_.size() == memory::Storage::kMostWindows)
      return std::nullopt;
    ends_.emplace_hint(after, wanted.begin, wanted.end);
    return wanted;
  }

 private:
  // A conflict falls back to the parent, whose every use costs NVIDIA time for each sub-buffer.
  static constexpr std::size_t kMostConflicts = 16;

  std::mutex mutex_;
  std::size_t conflicts_ = 0;
  std::map<std::size_t, std::size_t> ends_;  // By first byte.
};

}  // namespace clweave::exec
