#include "runtime/exec/executor.h"

#include <clweave/error.h>

#include <algorithm>
#include <bitset>
#include <utility>

#include "runtime/exec/operations.h"

namespace clweave::exec {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::microseconds kRetirePeriod = 1ms;
// Work on a driver that needs a flush then starts within 200 µs, even if one tick misses the lock.
constexpr std::chrono::microseconds kFlushPeriod = 80us;
// Pooled memory goes back to the driver after this long without work.
constexpr std::chrono::microseconds kIdlePeriod = 1s;
// Large enough for a kernel to take the address of an element.
constexpr std::size_t kPlaceholderBytes = 256;

std::uint64_t next_id() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

template <class Report>
void for_each_hazard(const Task& task, Report report) {
  for (const Use& use : task.uses) {
    use.buffer->accesses.find_hazards(
        use.bytes, use.mode,
        [&](const TaskId& earlier, graph::Hazard hazard) { report(use, earlier, hazard); });
  }
}

void find_dependencies(const Task& task, plan::Demand& demand) {
  std::uint64_t latest = 0;
  for_each_hazard(task, [&](const Use& use, const TaskId& earlier, graph::Hazard /*hazard*/) {
    demand.dependencies.add(earlier.stamp);
    if (earlier.number <= latest) return;
    latest = earlier.number;
    demand.home = earlier.stamp.lane;
    demand.may_have_siblings = use.mode == AccessMode::read;
  });
}

[[gnu::cold, gnu::noinline]] void note_step(inspect::History::Node& node, const plan::Step& step,
                                            const plan::Demand& demand) {
  node.stamp = step.stamp;
  node.is_timed = demand.is_timed;
  node.waits.assign(step.waits.begin(), step.waits.end());
}

}  // namespace

Executor::Executor(const opencl::Device& device, Mapping mapping, bool keeps_latest_history)
    : device_(device),
      id_(next_id()),
      lanes_(device, mapping),
      storage_(
          {device.max_buffer_bytes, device.global_bytes / 8, device.global_bytes / 4 * 3},
          [&](std::size_t capacity) { return std::make_unique<memory::Storage>(device, capacity); },
          [this](const plan::Frontier& tasks) { lanes_.wait_for(tasks); }),
      staging_(device, [this](const plan::Frontier& tasks) { lanes_.wait_for(tasks); }),
      placeholder_(device, kPlaceholderBytes),
      history_(keeps_latest_history),
      retire_thread_([this] { return tick(); }) {
  demand_.dependencies.reserve(Lanes::kMostLanes);
}

Executor::~Executor() { finish(); }

std::shared_ptr<BufferRecord> Executor::create_buffer(std::string name, std::size_t bytes) {
  auto buffer = std::make_shared<BufferRecord>(id_, std::move(name), bytes);
  const std::scoped_lock lock(mutex_);
  spoilage_.enlist(buffer);
  return buffer;
}

std::shared_ptr<ProgramRecord> Executor::adopt_program(std::vector<opencl::Kernel> kernels) {
  // The build has just stalled the driver as a release would, and the device may never be idle.
  programs_.destroy_dropped();
  auto program = std::make_unique<ProgramRecord>();
  for (opencl::Kernel& kernel : kernels) program->kernels.emplace_back(id_, std::move(kernel));
  return programs_.share(std::move(program));
}

memory::Staged Executor::stage(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  lanes_.catch_up();
  return staging_.acquire(bytes,
                          [this](plan::Stamp task) { return lanes_.planner().is_finished(task); });
}

// Every launch takes this path, so all of it that is in this file or in headers is inlined.
[[gnu::flatten]] void Executor::submit(Task& task) {
  if (are_chores_due_.load(std::memory_order_relaxed)) do_chores();
  const std::scoped_lock lock(mutex_);
  catch_up();
  for (const Use& use : task.uses) {
    if (use.buffer->is_settled) continue;
    task.has_first_use = true;
    if (use.buffer->is_new) plan_zeros(task, *use.buffer);
  }
  run(task);

  submissions_.store(task_count_, std::memory_order_relaxed);
  if (!is_attended_) [[unlikely]] {
    is_attended_ = true;
    retire_thread_.wake();
  }
}

// What the retire thread could do during a burst only by holding up the submitter for longer.
void Executor::do_chores() {
  are_chores_due_ = false;
  if (device_.quirks.calls_collide) lanes_.events()->retire();
  if (device_.quirks.starts_unflushed) return;
  const std::scoped_lock lock(mutex_);
  lanes_.flush();
}

void Executor::catch_up() {
  lanes_.catch_up();
  if (lanes_.has_fault()) accept_fault();
}

void Executor::accept_fault() {
  const EventPool::Fault fault = lanes_.take_fault();
  failures_.add(fault.cause);
  spoilage_.spread(fault);
}

void Executor::plan_zeros(Task& task, BufferRecord& buffer) {
  buffer.is_new = false;
  Use* whole_write = nullptr;
  bool is_read = false;
  for (Use& use : task.uses) {
    if (use.buffer != &buffer) continue;
    is_read = is_read || reads(use.mode);
    if (use.is_whole() && writes(use.mode)) whole_write = &use;
  }
  if (whole_write != nullptr) {
    // Every later task follows this one anyway, so the fill needs no task or lane of its own.
    whole_write->zeroes_first = is_read || whole_write->mode != AccessMode::overwrite;
    return;
  }
  Task zero(std::in_place_type<Zero>);
  zero.uses.push_back({&buffer, {0, buffer.bytes}, AccessMode::overwrite});
  zero.has_first_use = true;
  run(zero);
}

void Executor::run(Task& task) {
  ++task_count_;
  inspect::History::Node* node = history_.wants(task_count_) ? &add_to_history(task) : nullptr;
  plan::Demand& demand = demand_;
  demand.reset();
  find_dependencies(task, demand);
  if (spoilage_.exists()) [[unlikely]] {
    if (const Cause cause = Spoilage::cause_of_inputs(task)) return drop(task, cause);
  }

  estimate(task, lanes_.climate(), demand);
  plan::LaneId lane = 0;
  try {
    lane = lanes_.choose(demand);
    if (task.has_first_use) bind_storage(task, lane, demand);
  } catch (const Error& error) {
    return refuse(task, error);
  }
  issue(task, lane, demand, node);
}

inspect::History::Node& Executor::add_to_history(const Task& task) {
  inspect::History::Node& node = history_.add(task_count_, name_of(task));
  for_each_hazard(task, [&](const Use& use, const TaskId& earlier, graph::Hazard hazard) {
    node.edges.push_back({earlier.number, hazard, use.buffer->name});
  });
  return node;
}

// The lane is chosen first, so that the pool can offer storage that is safe there without a wait.
void Executor::bind_storage(const Task& task, plan::LaneId lane, plan::Demand& demand) {
  for (const Use& use : task.uses) {
    BufferRecord& buffer = *use.buffer;
    if (buffer.storage) continue;
    buffer.storage = storage_.acquire(buffer.bytes, [this, lane](plan::Stamp earlier) {
      return lanes_.planner().precedes(earlier, lane);
    });
  }
  // Nothing below can fail, so the task will be issued.
  for (const Use& use : task.uses) {
    plan::Frontier& last_use = use.buffer->storage->last_use;
    for (const plan::Stamp earlier : last_use) demand.dependencies.add(earlier);
    last_use.clear();
    use.buffer->is_settled = true;
  }
}

void Executor::issue(Task& task, plan::LaneId lane, const plan::Demand& demand,
                     inspect::History::Node* node) {
  const plan::Step& step = lanes_.begin(lane, demand);
  if (node != nullptr) note_step(*node, step, demand);
  record_accesses(task, {task_count_, step.stamp});
  try {
    enqueue(task, placeholder_, lanes_.turn());
  } catch (const Error& error) {
    lanes_.stand_in();
    lanes_.end(step, nullptr);
    return refuse(task, error);
  }
  if (spoilage_.exists()) [[unlikely]]
    spoilage_.mark_outputs(task, nullptr);

  const bool is_launch = std::holds_alternative<Launch>(task.operation);
  launch_count_ += is_launch ? 1 : 0;
  if (is_launch && !demand.is_timed) return lanes_.end(step, nullptr);
  end_watched(task, step);
}

void Executor::end_watched(Task& task, const plan::Step& step) {
  Watch watch = hand_over(task, step.stamp, lanes_.events());
  lanes_.end(step, &watch);
}

void Executor::record_accesses(const Task& task, TaskId id) {
  for (const Use& use : task.uses) {
    use.buffer->accesses.record(use.bytes, use.mode, id,
                                [this](std::vector<TaskId>& readers) { prune(readers); });
  }
}

// A writer need follow only the last unfinished reader on each lane.
void Executor::prune(std::vector<TaskId>& readers) const {
  std::bitset<Lanes::kMostLanes> has_later_reader;
  const auto is_obsolete = [&](const TaskId& reader) {
    const bool is_superseded = has_later_reader[reader.stamp.lane];
    has_later_reader[reader.stamp.lane] = true;
    return (is_superseded || lanes_.planner().is_finished(reader.stamp)) &&
           !history_.may_draw(reader.number, task_count_);
  };
  readers.erase(readers.begin(),
                std::remove_if(readers.rbegin(), readers.rend(), is_obsolete).base());
}

void Executor::refuse(Task& task, const Error& error) {
  const auto cause = std::make_shared<Failure>(
      std::make_exception_ptr(Error(name_of(task) + ": " + error.what(), error.code())));
  failures_.add(cause);
  drop(task, cause);
}

void Executor::drop(Task& task, const Cause& cause) {
  spoilage_.mark_outputs(task, cause);
  abandon(task, cause);
}

void Executor::finish() {
  std::unique_lock lock(mutex_);
  const plan::Frontier tails = lanes_.seal();
  lock.unlock();
  for (const plan::Stamp tail : tails) lanes_.events()->wait_for(tail);
  lanes_.events()->retire();
  lock.lock();
  catch_up();
}

Cause Executor::take_failure() {
  const std::scoped_lock lock(mutex_);
  return failures_.take_oldest();
}

std::pair<inspect::History, std::uint64_t> Executor::copy_history() {
  const std::scoped_lock lock(mutex_);
  return {history_, task_count_};
}

Counters Executor::counters() {
  const std::scoped_lock lock(mutex_);
  Counters counters = lanes_.counters();
  counters.launches = launch_count_;
  counters.allocations = storage_.allocations();
  counters.pool_hits = storage_.hits();
  return counters;
}

// During a burst the submitter holds the lock nearly all the time, and queueing for it would slow
// every launch. So this only ever tries the lock, and leaves what needs it until the burst is over.
std::chrono::microseconds Executor::tick() {
  const std::uint64_t submissions = submissions_.load(std::memory_order_relaxed);
  const bool is_quiet = std::exchange(submissions_seen_, submissions) == submissions;
  const opencl::Quirks& quirks = device_.quirks;
  if (is_quiet || !quirks.calls_collide) lanes_.events()->retire();
  const auto now = std::chrono::steady_clock::now();
  const auto period = quirks.starts_unflushed ? kRetirePeriod : kFlushPeriod;
  if (!is_quiet) {
    last_busy_ = now;
    are_chores_due_ = true;
    if (quirks.starts_unflushed) return period;
  }

  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return is_quiet && now - last_busy_ > kRetirePeriod ? kRetirePeriod : period;
  lanes_.flush();
  if (now - last_busy_ < kRetirePeriod || task_count_ != submissions) return period;

  is_attended_ = false;
  catch_up();
  lanes_.seal_silent();
  if (lanes_.planner().unfinished() != 0) return kRetirePeriod;

  // The device is idle and the lock keeps it so: a release stalls nobody now.
  programs_.destroy_dropped();
  if (now - last_busy_ >= kIdlePeriod) {
    storage_.release_unused();
    staging_.release_unused();
  }
  return kIdlePeriod;
}

}  // namespace clweave::exec
