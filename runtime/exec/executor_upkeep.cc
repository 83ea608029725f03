// The executor's memory, and what it does between tasks.
#include <algorithm>

#include "runtime/exec/binding.h"
#include "runtime/exec/commands.h"
#include "runtime/exec/executor.h"

namespace clweave::exec {
namespace {

// Large enough for a kernel to take the address of an element.
constexpr std::size_t kPlaceholderBytes = 256;

std::uint64_t next_id() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

}  // namespace

Executor::Executor(const opencl::Device& device, Mapping mapping, bool is_traced)
    : device_(device),
      id_(next_id()),
      is_serial_(mapping == Mapping::serial),
      history_(is_traced),
      lanes_(device, mapping, history_),
      pools_(device,
             {[this](const plan::Frontier& tasks) { return lanes_.planner().are_finished(tasks); },
              [this](const plan::Frontier& tasks) { lanes_.wait_for(tasks); }}),
      placeholder_(device, kPlaceholderBytes),
      registry_(id_),
      workers_(id_, device.quirks.waits_asleep ? nullptr : lanes_.events()),
      retire_thread_(lanes_.events(), device.quirks, burst_,
                     [this](RetireThread::Clock::duration quiet) { return tidy_up(quiet); }) {
  demand_.dependencies.reserve(plan::kMostLanes);
}

Executor::~Executor() { finish(); }  // NOLINT(bugprone-exception-escape): see the header

std::shared_ptr<ProgramRecord> Executor::keep_program(opencl::Program program) {
  // The build has just stalled the driver as a release would, and the device may never be idle.
  programs_.destroy_dropped();
  return programs_.share(std::make_unique<ProgramRecord>(id_, device_.id, std::move(program)));
}

std::shared_ptr<BufferRecord> Executor::create_buffer(const Layout& layout) {
  const std::scoped_lock lock(mutex_);
  return registry_.create(layout);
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
  acquire_storage(contents, pools_,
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
  if (buffer.is_fixed) return false;
  memory::Storage& storage = *temporary.current->storage;
  storage.memory = opencl::Memory(device_, std::span(storage.host.get(), storage.capacity));
  // Held tasks may keep the old contents for long, and so one version for every upload.
  registry_.count_as_staged(*buffer.current);
  buffer.current = std::make_shared<Contents>(buffer.layout);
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
  counters.allocations = pools_.buffers().allocations();
  counters.pool_hits = pools_.buffers().hits();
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
  lanes_.flush();
  if (quiet < RetireThread::kRetirePeriod || burst_.has_submitted) {
    return RetireThread::Device::unknown;
  }
  is_attended_ = false;
  catch_up();
  lanes_.seal_silent();
  if (lanes_.planner().unfinished() != 0) return RetireThread::Device::busy;

  // The device is idle and the lock keeps it so: a release stalls nobody now.
  programs_.destroy_dropped();
  registry_.release_adopted([](const Contents& /*contents*/) { return true; });
  if (quiet >= RetireThread::kIdlePeriod) {
    if (std::exchange(may_have_spares_, false)) {
      registry_.for_each([](BufferRecord& buffer) { buffer.spares.clear(); });
    }
    pools_.release_unused();
  }
  return RetireThread::Device::idle;
}

bool Executor::is_idle(const Contents& contents) const {
  plan::Frontier users;
  contents.add_issued_users(users);
  return lanes_.planner().are_finished(users);
}

}  // namespace clweave::exec
