#include <clweave/runtime.h>

#include <cstdio>
#include <cstring>
#include <fstream>
#include <utility>

#include "runtime/api/launch_check.h"
#include "runtime/api/misuse.h"
#include "runtime/api/settings.h"
#include "runtime/exec/executor.h"
#include "runtime/inspect/dot.h"
#include "runtime/opencl/program.h"

namespace clweave {

struct Runtime::State {
  explicit State(const Options& options)
      : settings(options),
        device(opencl::open_device(settings.devices)),
        mapping(api::mapping_for(device, settings.mapping)),
        executor(device, mapping, settings.trace) {
    if (settings.dot_path.empty()) return;
    dot_file.open(settings.dot_path);
    if (!dot_file) api::misuse("CLWEAVE_DOT: cannot write to ", settings.dot_path);
  }

  api::Settings settings;
  opencl::Device device;
  Mapping mapping;
  std::ofstream dot_file;
  exec::Executor executor;
};

Runtime::Runtime() : Runtime(Options{}) {}

Runtime::Runtime(const Options& options) : state_(std::make_unique<State>(options)) {}

Runtime::~Runtime() {
  if (!state_->dot_file.is_open()) return;
  try {
    state_->dot_file.exceptions(std::ios::badbit | std::ios::failbit);
    dump_dot(state_->dot_file);
    state_->dot_file.close();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "clweave: cannot write the graph to %s: %s\n",
                 state_->settings.dot_path.c_str(), error.what());
  }
}

Program Runtime::compile(std::string_view source, std::string_view options) {
  return Program(state_->executor.adopt_program(opencl::compile(state_->device, source, options)));
}

detail::BufferView Runtime::create_buffer(std::string_view name, std::size_t count,
                                          std::size_t element_size) {
  const std::size_t most = state_->device.max_buffer_bytes / element_size;
  if (count > most) {
    api::misuse("buffer \"", name, "\": ", state_->device.name, " holds at most ", most,
                " such elements in one buffer, got ", count);
  }
  const std::size_t bytes = count * element_size;
  return {state_->executor.create_buffer(std::string(name), bytes), bytes};
}

[[gnu::flatten]] void Runtime::submit_launch(const Kernel& kernel, const Range& range,
                                             const detail::Arguments& arguments) {
  const auto& record = kernel.record();
  if (!record) api::misuse("launch: expected a kernel from Program::kernel, got an empty handle");
  if (record->runtime_id != state_->executor.id()) {
    api::misuse(record->kernel.signature().name, ": the kernel belongs to another runtime");
  }
  exec::Task task(std::in_place_type<exec::Launch>, record, range.grid());
  if (api::check_launch(state_->device, range.rounds_up(), arguments, task))
    state_->executor.submit(task);
}

void Runtime::submit_upload(const detail::BufferView& to, std::span<const std::byte> data,
                            std::size_t element_size) {
  exec::BufferRecord& buffer = api::own_buffer(to, state_->executor.id(), "upload");
  if (data.size() != to.bytes) {
    api::misuse("upload: expected ", to.bytes / element_size, " elements for buffer \"",
                buffer.name, "\", got ", data.size() / element_size);
  }
  if (data.empty()) return;
  memory::Staged staged = state_->executor.stage(data.size());
  std::memcpy(staged.bytes.data(), data.data(), data.size());
  exec::Task task(std::in_place_type<exec::Upload>, exec::Upload{std::move(staged)});
  task.uses.push_back({&buffer, {0, to.bytes}, AccessMode::overwrite});
  state_->executor.submit(task);
}

std::shared_ptr<exec::Outcome> Runtime::submit_download(
    const detail::BufferView& from, std::function<void(std::span<const std::byte>)> receive) {
  exec::BufferRecord& buffer = api::own_buffer(from, state_->executor.id(), "download");
  auto outcome = std::make_shared<exec::Outcome>();
  if (from.bytes == 0) {
    outcome->finish(nullptr);
    return outcome;
  }
  exec::Task task(std::in_place_type<exec::Download>,
                  exec::Download{state_->executor.stage(from.bytes), std::move(receive), outcome});
  task.uses.push_back({&buffer, {0, from.bytes}, AccessMode::read});
  state_->executor.submit(task);
  return outcome;
}

void Runtime::wait() {
  state_->executor.finish();
  if (const exec::Cause cause = state_->executor.take_failure()) cause->rethrow();
}

void Runtime::dump_dot(std::ostream& out) const {
  // Drawing takes a while, so it works on a copy and leaves the lock to the other threads.
  const auto [history, task_count] = state_->executor.copy_history();
  inspect::write_dot(out, history, task_count, state_->mapping);
}

Counters Runtime::counters() const { return state_->executor.counters(); }

std::string Runtime::device_name() const { return state_->device.name; }

Mapping Runtime::mapping() const { return state_->mapping; }

}  // namespace clweave
