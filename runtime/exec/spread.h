#pragma once

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "runtime/exec/buffer_record.h"

namespace clweave::exec {

inline constexpr plan::DeviceId kHost = ~plan::DeviceId{0};

/// Storage for a buffer on the host or one device: for all of it, or on a device for one window.
/// Bytes keep the numbers that they have in the buffer.
struct Copy {
  [[nodiscard]] Contents& contents() const { return *record->current; }
  [[nodiscard]] graph::ByteRange range() const { return contents().all(); }

  Spread* owner;
  plan::DeviceId device;
  std::shared_ptr<BufferRecord> record;

  // On a device.
  std::list<Copy*>::iterator place_in_line = {};
  std::size_t weight = 0;
  /// The latest task that has been given it.
  std::uint64_t last_task = 0;
  /// A kernel knows its address.
  bool is_kept = false;
  /// Held tasks that use the storage that was freed for it.
  std::vector<std::uint64_t> awaited = {};
  /// The sub-buffers that tasks have used, by first byte. A move may use these and no others.
  std::map<std::size_t, std::size_t> windows = {};
};

/// The copies that have the present value of some bytes.
// NOLINTNEXTLINE(bugprone-exception-escape): small_vector's move cannot allocate here
struct Holders {
  [[nodiscard]] bool has(const Copy* copy) const { return std::ranges::count(copies, copy) != 0; }
  /// Null if there is none.
  [[nodiscard]] Copy* on(plan::DeviceId device) const {
    const auto found = std::ranges::find(copies, device, &Copy::device);
    return found == copies.end() ? nullptr : *found;
  }

  /// Nothing has written them, so a fill is as good as a move.
  bool are_zeros = true;
  boost::container::small_vector<Copy*, 2> copies;
  friend bool operator==(const Holders&, const Holders&) = default;
};

/// Where the bytes of one version of a buffer are, as of the tasks that have been placed.
struct Spread {
  explicit Spread(Contents& own)
      : contents(own.weak_from_this()), layout(own.layout), holders(layout.bytes) {}

  [[nodiscard]] graph::ByteRange all() const { return {0, layout.bytes}; }
  /// Null if there is none.
  Copy* find(plan::DeviceId device, graph::ByteRange range) {
    const auto found = copies.find({device, range.begin, range.end});
    return found == copies.end() ? nullptr : &found->second;
  }

  std::weak_ptr<Contents> contents;
  Layout layout;
  std::map<std::tuple<plan::DeviceId, std::size_t, std::size_t>, Copy> copies;
  graph::IntervalMap<Holders> holders;
  bool is_written = false;
};

}  // namespace clweave::exec
