#pragma once

#include <clweave/counters.h>
#include <clweave/error.h>
#include <clweave/options.h>

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "runtime/exec/failure.h"
#include "runtime/exec/held_tasks.h"
#include "runtime/exec/lanes.h"
#include "runtime/exec/needs.h"
#include "runtime/exec/registry.h"
#include "runtime/exec/residency.h"
#include "runtime/exec/retire_thread.h"
#include "runtime/exec/task.h"
#include "runtime/exec/workers.h"
#include "runtime/inspect/history.h"
#include "runtime/memory/drop_box.h"
#include "runtime/memory/pools.h"
#include "runtime/opencl/device.h"

namespace clweave::exec {

/// Takes checked tasks in program order and finds their hazards. It issues each at once, or holds
/// it until the host tasks that it follows have run. One lock makes each call atomic.
class Executor {
 public:
  /// `common` is what the devices have in common.
  Executor(const opencl::Device& common, std::span<const opencl::Device> devices, Mapping mapping,
           const Options& options);
  /// Finishes all work.
  ~Executor();  // NOLINT(bugprone-exception-escape): only in its own host task, which is misuse
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  /// Tells this runtime's handles from another's.
  [[nodiscard]] std::uint64_t id() const { return id_; }

  std::shared_ptr<ProgramRecord> keep_program(opencl::Program program);
  void add_clone(KernelRecord& kernel, plan::DeviceId device, std::shared_ptr<KernelRecord> clone);
  [[nodiscard]] bool takes_any_launch(plan::DeviceId device) const {
    return sites_[device].takes_any_launch;
  }
  opencl::Samplers& samplers() { return samplers_; }

  /// Whether launches need `check_fits`, or check mode.
  [[nodiscard]] bool needs_care() const { return needs_care_.load(std::memory_order_relaxed); }
  /// Whether tasks may be spread over devices and the host, where no buffer can be mapped.
  [[nodiscard]] bool may_place() const { return is_tight_ || sites_.size() > 1; }
  /// Throws if the task's buffers exceed its device's budget. See `needs_of`.
  void check_fits(const Task& task, bool whole = false) const;

  std::shared_ptr<BufferRecord> create_buffer(const Layout& layout);
  /// See `Registry`.
  std::shared_ptr<BufferRecord> create_temporary(const Layout& layout) {
    return counted(registry_.create_temporary(within_budget(layout)));
  }
  std::shared_ptr<BufferRecord> create_scratch(const Layout& layout) {
    return counted(registry_.create_scratch(within_budget(layout)));
  }
  std::shared_ptr<BufferRecord> adopt(const Layout& layout, opencl::Memory memory);
  /// Moves a buffer into memory of exactly its size that is never pooled, and returns that.
  cl_mem export_memory(const std::shared_ptr<BufferRecord>& buffer);
  bool is_adopted_or_exported(const BufferRecord& buffer);
  /// The buffer keeps its storage from now on.
  void fix(BufferRecord& buffer);
  /// Binds a temporary on the host now, for the caller to fill.
  std::byte* stage(BufferRecord& temporary);
  /// Submits the copy from a filled temporary by making its memory the buffer's own, on a device
  /// that shares the host's. Returns false if the buffer must keep its storage.
  bool upload_in_place(Task& upload);

  void submit(Task& task);
  /// With no other call in between.
  void submit(std::deque<Task>& tasks);
  /// Waits for all tasks so far, and for those that their host tasks submit.
  void finish();
  void cancel();
  Cause take_failure();

  Counters counters();
  inspect::Record copy_record();
  [[nodiscard]] bool has_had_tasks();

 private:
  friend class Series;
  using Lock = std::unique_lock<std::mutex>;
  using Node = inspect::Node;

  static constexpr std::size_t kMostHeldTasks = 8192;
  static constexpr std::uint64_t kNoTask = ~std::uint64_t{0};

  // executor.cc: the path of every task.
  void begin_call(Lock& lock);
  void catch_up() {
    lanes_.catch_up();
    if (lanes_.has_fault()) accept_fault();
  }
  void admit(Task& task);
  void find_place(Task& task);
  void number_and_find_dependencies(const Task& task);
  bool must_hold(Task& task);
  plan::Stamp issue_now(Task& task);
  void find_contents(Task& task);
  void find_dependencies(const Task& task);
  /// Returns the task's stamp, with sequence 0 if it reached no lane.
  plan::Stamp issue(Task& task, std::uint64_t number, plan::Demand& demand);
  void record_accesses(const Task& task, TaskId id);
  void end_call();
  [[gnu::noinline]] void admit_command(Task& task);
  [[gnu::noinline]] plan::Stamp issue_held(HeldTask& held);

  // executor_turns.cc: what only some tasks need. The driver evicts our code from the processor's
  // cache at each launch, so the path above should be compact.
  void consider_renaming(const Task& task, const Use& use);
  void bind(Task& task, plan::LaneId lane, plan::Demand& demand);
  void prepare_contents(Task& task);
  void plan_zeros(Task& task);
  void follow(const TaskId& earlier, plan::Demand& demand);
  void follow_windows(const Task& task, std::uint64_t number, plan::Demand& demand);
  plan::GridOrder* follow_other_grids(const Launch& launch, plan::Demand& demand);
  void record_windows(const Task& task, TaskId id);
  void prune(std::vector<TaskId>& readers) const;
  void end_watched(Task& task, const plan::Step& step);
  [[gnu::cold]] Cause refuse(Task& task, std::uint64_t number, const Error& error);
  [[gnu::cold]] void add_failure(std::uint64_t number, const Cause& cause);
  [[gnu::cold]] void drop(Task& task, std::uint64_t number, const Cause& cause);
  [[gnu::cold]] void accept_fault();

  // executor_held.cc: tasks that wait on the host.
  void hold(Task& task, Round unfused);
  void hold(Task& task);
  void release_ready();
  void release(HeldTask& held);
  void start_when_inputs_arrive(HeldTask& held);
  void start_after_events(HeldTask& held);
  void count_down(HeldTask& held);
  void run_on_worker(HeldTask& held);
  SideQueue* open_native_queue(HeldTask& held);
  void complete(HeldTask& held, SideQueue* native_queue, const Cause& cause);
  void end_job();
  [[gnu::cold]] void wait_for_backlog(Lock& lock);

  // executor_nests.cc: held tasks that submit others.
  void open_nest(HeldTask& held);
  void run_rounds(HeldTask& held);
  void run_round(HeldTask& held, Lock& lock);
  bool wait_for_next_round(HeldTask& held, Lock& lock);
  void follow_inner_tasks(HeldTask& held);
  void close_nest(HeldTask& held);

  // executor_placing.cc: several devices, and more data than fits.
  void begin_placing();
  HeldTask* early_runner_on(const Contents& contents);
  void spread_all();
  /// False if the task must wait, which it then does.
  bool place(HeldTask& held);
  bool choose_device(HeldTask& held, const Needs& needs);
  void lodge(HeldTask& held, const Needs& needs);
  void follow_users_of_copies(HeldTask& held);
  void submit_move(Task& move, plan::DeviceId device, std::span<const std::uint64_t> awaited);
  bool must_wait_for_other_devices(HeldTask& held);
  plan::Stamp issue_weighed(HeldTask& held);
  void offer_vacancies();

  // executor_history.cc: what the history gets.
  [[gnu::cold]] void add_to_history(const Task& task);
  void add_move_to_history(const Task& move);
  void note_edge(std::uint64_t number, const Use& use, std::uint64_t from, graph::Hazard hazard);
  [[gnu::cold]] void note_step(std::uint64_t number, const plan::Step& step,
                               const plan::Demand& demand);
  void note_run(const HeldTask& held, inspect::Clock::time_point start,
                inspect::Clock::time_point end);
  void note_native(std::uint64_t number, const SideQueue& queue, const opencl::Event& end);
  void note_failure(std::uint64_t number, TracedTask::State state, const Cause& cause);
  void note_fault(const EventPool::Fault& fault);

  // executor_upkeep.cc: memory, and the time between tasks.
  [[gnu::cold]] void do_chores(bool has_lock);
  RetireThread::Device tidy_up(RetireThread::Clock::duration quiet);
  Counters count();
  Sites open_sites(std::span<const opencl::Device> devices, const Options& options);
  [[nodiscard]] Layout within_budget(Layout layout) const;
  std::shared_ptr<BufferRecord> counted(std::shared_ptr<BufferRecord> buffer);
  [[nodiscard]] bool is_idle(const Contents& contents) const;

  const opencl::Device& device_;
  const std::uint64_t id_;
  const bool is_serial_;
  const bool grids_collide_ = device_.quirks.grids_collide;

  std::mutex mutex_;
  inspect::History history_;
  Lanes lanes_;
  Sites sites_;
  opencl::Samplers samplers_;
  memory::DropBox<ProgramRecord> programs_;
  Registry registry_;
  HeldTasks held_;
  Residency residency_;
  /// Launches that wait for a device to have room, oldest first.
  std::deque<HeldTask*> unplaced_;
  std::vector<std::uint64_t> early_runners_;
  std::vector<std::uint64_t> placed_loops_;
  std::uint64_t weighed_count_ = 0;
  /// Signalled once no task up to `first_awaited_` is held.
  std::condition_variable held_changed_;
  std::uint64_t first_awaited_ = kNoTask;
  FailureLog failures_;
  std::map<std::thread::id, std::size_t> worker_numbers_;
  // Of the task at hand; members to keep their memory.
  plan::Demand demand_;
  HeldTasks::Blockers blockers_;
  std::shared_ptr<Timing> timing_;
  const std::string* label_ = nullptr;  // In place of a generated kernel's name.
  std::uint64_t loop_ = 0;
  std::uint64_t task_count_ = 0;
  std::uint64_t latest_held_ = 0;
  std::uint64_t last_task_from_worker_ = 0;
  /// Until something has failed, no byte is spoiled and tasks need not ask.
  bool has_failed_ = false;
  bool may_have_spares_ = false;
  // These three never turn false again.
  bool is_placing_ = false;
  std::atomic<bool> is_tight_ = false;
  std::atomic<bool> needs_care_;
  bool has_spread_all_ = false;
  bool is_a_round_waiting_ = false;
  /// The retire thread is ticking for a burst of submissions, and needs no waking.
  bool is_attended_ = false;

  alignas(64) RetireThread::Burst burst_;
  alignas(64) Workers workers_;
  RetireThread retire_thread_;
};

}  // namespace clweave::exec
