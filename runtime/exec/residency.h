#pragma once

#include <clweave/counters.h>

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <span>
#include <vector>

#include "runtime/exec/held_tasks.h"
#include "runtime/exec/lanes.h"
#include "runtime/exec/site.h"
#include "runtime/exec/spread.h"
#include "runtime/memory/drop_box.h"

namespace clweave::exec {

/// Keeps buffers coherent between their copies, and each device within its budget. It acts in the
/// order in which tasks are placed; the hazards of the copies put its moves in their place in
/// time. Needs the executor's lock.
class Residency {
 public:
  /// Submits a move, which is to follow the given held tasks too.
  using Submit = std::function<void(Task&, plan::DeviceId, std::span<const std::uint64_t>)>;

  /// The task for which copies are made.
  struct Client {
    std::uint64_t number;
    /// No task may wait for storage that a loop holds, as the loop may come to need that task.
    bool may_wait;
  };

  Residency(Sites& sites, Lanes& lanes, const HeldTasks& held, Submit submit);

  /// From now on the contents only order tasks. Storage that they have becomes their first copy.
  Spread& spread(Contents& contents);
  /// Lets go of the copies of buffers that are gone.
  void forget_dropped();

  [[nodiscard]] std::size_t room_on(plan::DeviceId device) const;
  /// Makes the copy if it is new, and evicts those that were used longest ago, but none that the
  /// client has been given. Throws if the host is out of memory; no bytes are lost then.
  Copy& copy_for(Client client, Spread& spread, plan::DeviceId device, graph::ByteRange range);
  /// Moves in what it lacks of the runs.
  void bring(Copy& to, std::vector<graph::ByteRange> runs);
  static void note_write(Copy& copy, graph::ByteRange bytes);

 private:
  struct Tenants {
    /// Least recently used first.
    std::list<Copy*> line;
    std::size_t bytes = 0;
    /// Held tasks that keep evicted storage from its pool.
    std::vector<std::uint64_t> leaving;
  };

  Copy& add_copy(Spread& spread, plan::DeviceId device, graph::ByteRange range);
  Copy& host_copy(Spread& spread);
  void make_room(Client client, plan::DeviceId device, std::size_t bytes);
  void evict(Copy& copy);
  void take_out_of_line(const Copy& copy);
  void move_in(Copy& to, std::span<const graph::ByteRange> runs, const char* verb);
  [[nodiscard]] std::vector<std::uint64_t> held_users_of(const Copy& copy) const;

  Sites& sites_;
  Lanes& lanes_;
  const HeldTasks& held_;
  Submit submit_;
  std::vector<Tenants> tenants_;  // By device.
  memory::DropBox<Spread> dropped_;
};

}  // namespace clweave::exec
