#pragma once

#include <clweave/access_mode.h>

#include <bit>
#include <cstddef>
#include <optional>
#include <vector>

#include "runtime/graph/byte_range.h"
#include "runtime/graph/hazard.h"
#include "runtime/graph/interval_map.h"

namespace clweave::graph {

/// Who last wrote each byte of one buffer, and who has read it since. `Task` is any small value
/// that names a task. Find the hazards of all of a task's accesses before recording any of them,
/// so that a task never depends on itself.
template <class Task>
class AccessMap {
 public:
  explicit AccessMap(std::size_t size) : users_(size) {}

  /// Calls `report(earlier, hazard)` for each task that an access must follow.
  template <class Report>
  void find_hazards(ByteRange bytes, AccessMode mode, Report&& report) const {
    users_.for_each(bytes, [&](ByteRange /*run*/, const Users& users) {
      if (users.writer && reads(mode)) report(*users.writer, Hazard::read_after_write);
      if (!writes(mode)) return;
      for (const Task& reader : users.readers) report(reader, Hazard::write_after_read);
      // Following a reader already means following the writer.
      if (users.writer && !reads(mode) && users.readers.empty()) {
        report(*users.writer, Hazard::write_after_write);
      }
    });
  }

  /// Now and then calls `prune(readers)`, which removes those that no later writer need follow.
  /// That keeps a buffer that is read forever at a constant size. Readers are oldest first.
  template <class Prune>
  void record(ByteRange bytes, AccessMode mode, const Task& task, Prune&& prune) {
    users_.update(bytes, [&](Users& users) {
      if (writes(mode)) {
        users.writer = task;
        users.readers.clear();
        return;
      }
      if (users.readers.size() == users.readers.capacity()) [[unlikely]]
        make_room(users.readers, prune);
      users.readers.push_back(task);
    });
  }

  /// Calls `visit(bytes, writer)` for each run of `within` that has been written.
  template <class Visit>
  void for_each_writer(ByteRange within, Visit&& visit) const {
    users_.for_each(within, [&](ByteRange run, const Users& users) {
      if (users.writer) visit(run, *users.writer);
    });
  }

 private:
  struct Users {
    std::optional<Task> writer;
    std::vector<Task> readers;
    friend bool operator==(const Users&, const Users&) = default;
  };

  template <class Prune>
  [[gnu::noinline]] static void make_room(std::vector<Task>& readers, Prune& prune) {
    constexpr std::size_t kSpare = 16;
    prune(readers);
    // The next sweep is then at least as many calls away as this one has left readers.
    readers.reserve(std::bit_ceil(2 * readers.size() + kSpare));
  }

  IntervalMap<Users> users_;
};

}  // namespace clweave::graph
