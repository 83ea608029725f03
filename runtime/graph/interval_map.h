#pragma once

#include <cstddef>
#include <iterator>
#include <map>
#include <utility>

#include "runtime/graph/byte_range.h"

namespace clweave::graph {

/// A value for every byte of a buffer, kept as one entry for each run of bytes. Ranges given to it
/// are not empty and lie within the buffer. Boost.ICL would allocate on every update.
template <class Value>
class IntervalMap {
 public:
  explicit IntervalMap(std::size_t size) : size_(size) { runs_.try_emplace(0); }

  /// Calls `visit(bytes, value)` for each run that overlaps `range`, clipped to it.
  template <class Visit>
  void for_each(ByteRange range, Visit&& visit) const {
    if (runs_.size() == 1) [[likely]]
      return visit(range, runs_.begin()->second);
    for_each_run(range, visit);
  }

  /// Calls `change(value)` for exactly the bytes of `range`, and joins runs that become equal.
  template <class Change>
  void update(ByteRange range, Change&& change) {
    if (runs_.size() == 1 && range.size() == size_) [[likely]]
      return change(runs_.begin()->second);
    update_runs(range, change);
  }

  [[nodiscard]] std::size_t run_count() const { return runs_.size(); }

 private:
  using Runs = std::map<std::size_t, Value>;

  // Most buffers are only used whole. The general cases stay out of line, and out of their way.
  template <class Visit>
  [[gnu::noinline]] void for_each_run(ByteRange range, Visit& visit) const {
    for (auto run = std::prev(runs_.upper_bound(range.begin)); range.begin < range.end;) {
      const Value& value = run->second;
      const std::size_t end = std::min(range.end, start_of(++run));
      visit(ByteRange{range.begin, end}, value);
      range.begin = end;
    }
  }

  template <class Change>
  [[gnu::noinline]] void update_runs(ByteRange range, Change& change) {
    const auto first = split_at(range.begin);
    const auto last = split_at(range.end);
    change(first->second);
    for (auto kept = first, run = std::next(first); run != last;) {
      change(run->second);
      if (run->second == kept->second) {
        run = runs_.erase(run);
      } else {
        kept = run++;
      }
    }
  }

  [[nodiscard]] std::size_t start_of(typename Runs::const_iterator run) const {
    return run == runs_.end() ? size_ : run->first;
  }

  typename Runs::iterator split_at(std::size_t byte) {
    if (byte == size_) return runs_.end();
    const auto after = runs_.upper_bound(byte);
    const auto run = std::prev(after);
    return run->first == byte ? run : runs_.emplace_hint(after, byte, run->second);
  }

  std::size_t size_;
  Runs runs_;  // By first byte.
};

}  // namespace clweave::graph
