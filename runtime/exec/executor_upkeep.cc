// The executor's memory, and what it does between tasks.
#include <algorithm>

#include "runtime/exec/binding.h"
#include "runtime/exec/commands.h"
#include "runtime/exec/executor.h"

namespace clweave::exec {
namespace {

// A device this much slower than the fastest could add little, and would cost every program a
// build.
constexpr double kSlowestUsefulShare = 1.0 / 16;

std::uint64_t next_id() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

}  // namespace

Executor::Executor(const opencl::Device& common, std::span<const opencl::Device> devices,
                   Mapping mapping, const Options& options)
    : device_(common),
      id_(next_id()),
      is_serial_(mapping == Mapping::serial),
      history_(options.trace),
      lanes_(common, devices, mapping, history_),
      sites_(open_sites(devices, options)),
      registry_(id_, sites_[0].budget),
      residency_(sites_, lanes_, held_, std::bind_front(&Executor::submit_move, this)),
      is_placing_(std::ranges::count(sites_, true, &Site::takes_any_launch) > 1),
      needs_care_(options.check),
      workers_(id_, common.quirks.waits_asleep ? nullptr : lanes_.events()),
      retire_thread_(lanes_.events(), common.quirks, burst_,
                     [this](RetireThread::Clock::duration quiet) { return tidy_up(quiet); }) {
  demand_.dependencies.reserve(plan::kMostLanes);
}

Executor::~Executor() { finish(); }  // NOLINT(bugprone-exception-escape): see the header

Sites Executor::open_sites(std::span<const opencl::Device> devices, const Options& options) {
  const memory::StoragePool::Progress progress{
      [this](const plan::Frontier& tasks) { return lanes_.planner().are_finished(tasks); },
      [this](const plan::Frontier& tasks) { lanes_.wait_for(tasks); }};
  const double fastest = std::ranges::max_element(devices, {}, &opencl::Device::speed)->speed;
  Sites sites;
  for (const opencl::Device& device : devices) {
    const bool is_useful =
        !is_serial_ && !options.check && device.speed >= fastest * kSlowestUsefulShare;
    sites.emplace_back(device, options.memory_budget, sites.empty() || is_useful, progress);
  }
  return sites;
}

Layout Executor::within_budget(Layout layout) const {
  layout.is_never_whole = layout.place == Place::device && layout.bytes > sites_[0].budget;
  return layout;
}

std::shared_ptr<BufferRecord> Executor::counted(std::shared_ptr<BufferRecord> buffer) {
  if (registry_.is_tight()) is_tight_ = needs_care_ = true;
  return buffer;
}

void Executor::check_fits(const Task& task, bool whole) const {
  if (!is_tight_ && task.device <= 0) return;
  if (task.command() != nullptr && task.command()->reach == Command::Reach::either_side) return;
  const std::string obstacle =
      obstacle_of_size(needs_of(task, whole), sites_[std::max<int>(task.device, 0)]);
  if (!obstacle.empty()) throw Error(task.name() + ": " + obstacle);
}

void Executor::add_clone(KernelRecord& kernel, plan::DeviceId device,
                         std::shared_ptr<KernelRecord> clone) {
  const std::scoped_lock lock(mutex_);
  kernel.clones[device] = std::move(clone);
}

std::shared_ptr<ProgramRecord> Executor::keep_program(opencl::Program program) {
  // The build has just stalled the driver as a release would, and the device may never be idle.
  programs_.destroy_dropped();
  return programs_.share(std::make_unique<ProgramRecord>(id_, device_.id, std::move(program)));
}

std::shared_ptr<BufferRecord> Executor::create_buffer(const Layout& layout) {
  const std::scoped_lock lock(mutex_);
  return counted(registry_.create(within_budget(layout)));
}

std::shared_ptr<BufferRecord> Executor::adopt(const Layout& layout, opencl::Memory memory) {
  const std::scoped_lock lock(mutex_);
  if (registry_.must_release_adopted()) {
    registry_.release_adopted([this](const Contents& contents) { return is_idle(contents); });
  }
  return registry_.adopt(layout, std::move(memory));
}

cl_mem Executor::export_memory(const std::shared_ptr<BufferRecord>& buffer) {
  Lock lock(mutex_, std::defer_lock);
  begin_call(lock);
  if (!registry_.is_attached(*buffer)) {
    const Layout& layout = buffer->layout;
    if (layout.is_never_whole)
      throw Error("export_memory: buffer \"" + layout.name + "\" exceeds the memory budget");
    BufferRecord before(id_, layout);
    before.current = buffer->current;
    registry_.attach(buffer, layout.place == Place::image
                                 ? opencl::create_image(device_, layout.image)
                                 : opencl::Memory(device_, layout.bytes));
    Task move = before.current->is_new ? zero_task(*buffer)
                                       : copy_task(device_, "export " + layout.name,
                                                   Region::of(before), Region::of(*buffer));
    admit_command(move);
    end_call();
  }
  return buffer->current->memory->handle();
}

bool Executor::is_adopted_or_exported(const BufferRecord& buffer) {
  const std::scoped_lock lock(mutex_);
  return registry_.is_attached(buffer);
}

void Executor::fix(BufferRecord& buffer) {
  const std::scoped_lock lock(mutex_);
  buffer.is_fixed = true;
}

std::byte* Executor::stage(BufferRecord& temporary) {
  Lock lock(mutex_, std::defer_lock);
  begin_call(lock);
  if (registry_.is_over_staging_limit()) wait_for_backlog(lock);
  Contents& contents = *temporary.current;
  acquire_storage(contents, sites_,
                  [this](plan::Stamp task) { return lanes_.planner().is_finished(task); });
  lanes_.wait_for(contents.storage->last_use);
  contents.storage->last_use.clear();
  return contents.host;
}

bool Executor::upload_in_place(Task& upload) {
  BufferRecord& temporary = *upload.uses[0].buffer;
  BufferRecord& buffer = *upload.uses[1].buffer;
  Lock lock(mutex_, std::defer_lock);
  begin_call(lock);
  if (buffer.is_fixed || may_place()) return false;
  memory::Storage& storage = *temporary.current->storage;
  storage.memory = opencl::Memory(device_, std::span(storage.host.get(), storage.capacity));
  // Held tasks may keep the old contents for long, and so one version for every upload.
  registry_.count_as_staged(*buffer.current);
  auto census = std::move(buffer.current->census);
  buffer.current = std::make_shared<Contents>(buffer.layout);
  buffer.current->census = std::move(census);
  buffer.current->storage = std::move(temporary.current->storage);
  buffer.current->memory = &storage.memory;

  Task marker = marker_task(upload.name());
  Command& command = *marker.command();
  command.survives = Command::Survives::anything;
  command.traffic = &Counters::bytes_uploaded;
  command.bytes = buffer.layout.bytes;
  command.staging = upload.command()->staging;
  add_uses(marker, Region::of(buffer), AccessMode::overwrite);
  admit_command(marker);
  end_call();
  return true;
}

Cause Executor::take_failure() {
  const std::scoped_lock lock(mutex_);
  return failures_.take_oldest();
}

bool Executor::has_had_tasks() {
  const std::scoped_lock lock(mutex_);
  return task_count_ != 0;
}

Counters Executor::counters() {
  const std::scoped_lock lock(mutex_);
  return count();
}

Counters Executor::count() {
  Counters counters = lanes_.counters();
  for (Site& site : sites_) {
    counters.allocations += site.pools.buffers().allocations();
    counters.pool_hits += site.pools.buffers().hits();
    counters.peak_bytes = std::max<std::uint64_t>(counters.peak_bytes, site.pools.peak_bytes());
  }
  return counters;
}

void Executor::do_chores(bool has_lock) {
  burst_.are_chores_due = false;
  if (device_.quirks.calls_collide) lanes_.events()->retire();
  if (device_.quirks.starts_unflushed) return;
  const Lock lock = has_lock ? Lock() : Lock(mutex_);
  lanes_.flush();
}

// During a burst the submitter holds the lock nearly all the time, and queueing for it would slow
// every launch. So this only tries the lock.
RetireThread::Device Executor::tidy_up(RetireThread::Clock::duration quiet) {
  const Lock lock(mutex_, std::try_to_lock);
  if (!lock) return RetireThread::Device::unknown;
  if (!unplaced_.empty()) {
    catch_up();
    offer_vacancies();
  }
  lanes_.flush();
  if (quiet < RetireThread::kRetirePeriod || burst_.has_submitted) {
    return RetireThread::Device::unknown;
  }
  is_attended_ = false;
  catch_up();
  lanes_.seal_silent();
  if (lanes_.planner().unfinished() != 0 || !unplaced_.empty()) return RetireThread::Device::busy;

  // The device is idle and the lock keeps it so: a release stalls nobody now.
  programs_.destroy_dropped();
  residency_.forget_dropped();
  registry_.release_adopted([](const Contents& /*contents*/) { return true; });
  if (quiet >= RetireThread::kIdlePeriod) {
    if (std::exchange(may_have_spares_, false)) {
      registry_.for_each([](BufferRecord& buffer) { buffer.spares.clear(); });
    }
    for (Site& site : sites_) site.pools.release_unused();
  }
  return RetireThread::Device::idle;
}

bool Executor::is_idle(const Contents& contents) const {
  plan::Frontier users;
  contents.add_issued_users(users);
  return lanes_.planner().are_finished(users);
}

}  // namespace clweave::exec
