#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "runtime/api/state.h"
#include "runtime/exec/commands.h"
#include "runtime/exec/task.h"

namespace clweave::api {

/// The tasks that one call turns into, and the temporary buffers between them. Hazards and
/// failures pass through those as through any buffer.
class Batch {
 public:
  explicit Batch(State& state) : state_(state) {}

  /// The references last as long as the batch.
  const std::shared_ptr<exec::BufferRecord>& temporary(const std::string& name, std::size_t bytes,
                                                       exec::Place place);
  /// The caller's memory, as one end of a copy.
  exec::Region borrow(const std::string& name, std::span<const std::byte> memory);

  exec::Task& add(exec::Task&& task);
  exec::Task& copy(std::string name, const exec::Region& from, const exec::Region& to);

  /// Adds a task that reaches some of its uses through copies in another place, as a host task does
  /// with a device buffer. `routed` holds their indices. The task keeps them for their hazards,
  /// and gets a use of each one's copy appended, in that order. On the host, uses that overlap
  /// share a copy. On the device each copy must start aligned, so only equal ones do.
  void add_with_detour(exec::Task&& task, std::span<const std::size_t> routed, exec::Place place);

  /// Gives the task an outcome, for a future.
  std::shared_ptr<exec::Outcome> watch(exec::Task& task) const;
  void submit() { state_.executor.submit(tasks_); }

  [[nodiscard]] State& state() const { return state_; }
  /// For a replay, which submits them among its others.
  std::deque<exec::Task>& tasks() { return tasks_; }

 private:
  State& state_;
  std::deque<std::shared_ptr<exec::BufferRecord>> temporaries_;
  std::deque<exec::Task> tasks_;
};

/// Refuses a use whose copy on the device would hide it from another use of the task.
void check_can_be_copied(const exec::Task& task, std::size_t use, std::string_view name);

/// The outcome of a call that had nothing to do.
std::shared_ptr<exec::Outcome> finished_outcome(const State& state);

}  // namespace clweave::api
