#pragma once

#include <clweave/counters.h>
#include <clweave/error.h>
#include <clweave/options.h>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "runtime/exec/failure.h"
#include "runtime/exec/lanes.h"
#include "runtime/exec/retire_thread.h"
#include "runtime/exec/spoilage.h"
#include "runtime/exec/task.h"
#include "runtime/inspect/history.h"
#include "runtime/memory/drop_box.h"
#include "runtime/memory/staging.h"
#include "runtime/memory/storage_pool.h"
#include "runtime/opencl/device.h"

namespace clweave::exec {

/// Takes checked tasks in program order: finds their hazards, binds their storage and issues them.
/// One lock makes each call atomic.
class Executor {
 public:
  Executor(const opencl::Device& device, Mapping mapping, bool keeps_latest_history);
  /// Finishes all work.
  ~Executor();
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  /// Tells this runtime's handles from another's.
  [[nodiscard]] std::uint64_t id() const { return id_; }

  std::shared_ptr<BufferRecord> create_buffer(std::string name, std::size_t bytes);
  std::shared_ptr<ProgramRecord> adopt_program(std::vector<opencl::Kernel> kernels);
  memory::Staged stage(std::size_t bytes);

  void submit(Task& task);
  /// Waits for all tasks so far.
  void finish();
  Cause take_failure();

  Counters counters();
  /// With the number of tasks so far.
  std::pair<inspect::History, std::uint64_t> copy_history();

 private:
  // The path of every task.
  void catch_up();
  void run(Task& task);
  void issue(Task& task, plan::LaneId lane, const plan::Demand& demand,
             inspect::History::Node* node);
  void record_accesses(const Task& task, TaskId id);

  // Its rare turns. The driver evicts our code at each launch, so the path should be compact.
  [[gnu::cold, gnu::noinline]] void do_chores();
  [[gnu::cold, gnu::noinline]] void accept_fault();
  [[gnu::cold, gnu::noinline]] void plan_zeros(Task& task, BufferRecord& buffer);
  [[gnu::cold, gnu::noinline]] inspect::History::Node& add_to_history(const Task& task);
  [[gnu::cold, gnu::noinline]] void bind_storage(const Task& task, plan::LaneId lane,
                                                 plan::Demand& demand);
  [[gnu::cold, gnu::noinline]] void end_watched(Task& task, const plan::Step& step);
  [[gnu::cold, gnu::noinline]] void refuse(Task& task, const Error& error);
  [[gnu::cold, gnu::noinline]] void drop(Task& task, const Cause& cause);
  void prune(std::vector<TaskId>& readers) const;

  std::chrono::microseconds tick();

  const opencl::Device& device_;
  const std::uint64_t id_;

  std::mutex mutex_;
  Lanes lanes_;
  memory::StoragePool storage_;
  memory::Staging staging_;
  memory::DropBox<ProgramRecord> programs_;
  opencl::Memory placeholder_;
  plan::Demand demand_;  // Of the task at hand; a member to keep its memory.
  Spoilage spoilage_;
  FailureLog failures_;
  inspect::History history_;
  std::uint64_t task_count_ = 0;
  std::uint64_t launch_count_ = 0;
  /// The retire thread is ticking for a burst of submissions, and needs no waking.
  bool is_attended_ = false;

  // How the retire thread follows a burst without taking the lock.
  alignas(64) std::atomic<std::uint64_t> submissions_ = 0;
  std::atomic<bool> are_chores_due_ = false;

  // The retire thread's own.
  alignas(64) std::uint64_t submissions_seen_ = 0;
  std::chrono::steady_clock::time_point last_busy_;
  RetireThread retire_thread_;
};

}  // namespace clweave::exec
