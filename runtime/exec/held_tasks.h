#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "runtime/exec/event_pool.h"
#include "runtime/exec/failure.h"
#include "runtime/exec/nest.h"
#include "runtime/exec/task.h"
#include "runtime/plan/demand.h"
#include "runtime/plan/planner.h"

namespace clweave::exec {

/// A task that needs a worker, or follows one that does. It owns all that it refers to.
struct HeldTask {
  HeldTask(Task& borrowed, std::uint64_t number, plan::Demand demand);

  /// Stops the task unless it has started.
  void doom(const Cause& why) {
    if (!is_claimed.exchange(true)) cause = why;
  }

  Task task;
  std::uint64_t number;
  plan::Demand demand;
  std::shared_ptr<KernelRecord> kernel;
  std::vector<std::shared_ptr<Contents>> contents;
  /// Its sub-buffers, which the storage may forget before the worker is done.
  std::list<opencl::Memory> lent_memory;
  std::size_t blockers = 0;
  std::vector<HeldTask*> dependants;
  Cause cause;
  /// A failure on the device after the task had started, or the cancelling of a loop.
  Cause late_fault;
  std::shared_ptr<Timing> timing;
  /// What a fused launch turns into if any of its inputs is spoiled.
  Round unfused;
  /// From the first round on.
  std::unique_ptr<Nest> nest;
  inspect::Clock::time_point released;
  /// The loop that submitted it, or 0.
  std::uint64_t loop = 0;
  /// It has its device and its copies, or its storage.
  bool is_placed = false;
  /// It counts in its device's load.
  bool is_weighed = false;
  bool fills_cpu = false;
  /// Each spread buffer, with the copy that it has been given.
  std::vector<std::pair<const Contents*, const Contents*>> lodgers;

  // For the threads that have no lock.
  inspect::Clock::time_point given_to_workers;
  std::atomic<inspect::Clock::time_point> started;
  std::atomic<bool> is_claimed = false;  // By the worker that starts it, or by `doom`.
  std::atomic<std::size_t> events_awaited = 0;
  Cause event_fault;
};

/// The tasks that are on no lane yet, and so block none. Needs the executor's lock.
class HeldTasks {
 public:
  using Blockers = std::vector<HeldTask*>;

  /// Makes `demand` follow a task that was held: by its stamps if it has been issued since, else by
  /// adding it to `blockers`.
  void follow(std::uint64_t number, plan::Demand& demand, Blockers& blockers);
  [[nodiscard]] bool is_held(std::uint64_t number) const { return tasks_.contains(number); }
  /// Null unless it is held.
  HeldTask* find(std::uint64_t number) {
    const auto found = tasks_.find(number);
    return found == tasks_.end() ? nullptr : &found->second;
  }
  /// What following a task comes down to that is no longer held.
  [[nodiscard]] const plan::Frontier& stamps_of(std::uint64_t number) const;

  HeldTask& hold(Task& task, std::uint64_t number, const plan::Demand& demand);
  /// The task becomes ready when they are all resolved, or now if there are none.
  void block(HeldTask& task, std::span<HeldTask* const> blockers);
  /// Forgets the task. Whoever follows it now follows `stamps`.
  void resolve(HeldTask& task, const plan::Frontier& stamps, const plan::Planner& planner);
  /// Null if there is none.
  HeldTask* take_ready();

  template <class Visit>
  void for_each(Visit visit) {
    for (auto& [number, held] : tasks_) visit(held);
  }

  /// Dooms all that may not survive this.
  void doom_all(const Cause& cause, Command::Survives what);

  [[nodiscard]] std::size_t size() const { return tasks_.size(); }
  [[nodiscard]] bool holds_up_to(std::uint64_t number) const {
    return !tasks_.empty() && tasks_.begin()->first <= number;
  }

 private:
  void make_ready(HeldTask& task) { (task.is_placed ? placed_ : ready_).push_back(&task); }

  std::map<std::uint64_t, HeldTask> tasks_;
  std::deque<HeldTask*> ready_;
  /// Ready too. They go first, as each keeps memory from the tasks that are placed after it.
  std::deque<HeldTask*> placed_;
  std::unordered_map<std::uint64_t, plan::Frontier> issued_;  // Until they have finished.
  std::size_t next_sweep_ = 0;
};

}  // namespace clweave::exec
