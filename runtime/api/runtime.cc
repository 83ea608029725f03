#include <clweave/runtime.h>

#include <cstdio>

#include "runtime/api/misuse.h"
#include "runtime/api/state.h"
#include "runtime/inspect/dot.h"
#include "runtime/opencl/build.h"
#include "runtime/opencl/program.h"

namespace clweave {

api::State::State(const Options& options, cl_context context, cl_device_id adopted_device)
    : settings(options),
      device(context == nullptr ? opencl::open_device(settings.devices)
                                : opencl::adopt_device(context, adopted_device, options.devices)),
      mapping(mapping_for(device, settings.mapping)),
      cache(settings.cache_folder),
      executor(device, mapping, settings.trace) {
  if (settings.dot_path.empty()) return;
  dot_file.open(settings.dot_path);
  if (!dot_file) misuse("CLWEAVE_DOT: cannot write to ", settings.dot_path);
}

Runtime::Runtime() : Runtime(Options{}) {}

Runtime::Runtime(const Options& options)
    : state_(std::make_unique<api::State>(options, nullptr, nullptr)) {}

Runtime::Runtime(cl_context context, cl_device_id device, const Options& options) {
  if (context == nullptr) api::misuse("Runtime: expected a context, got null");
  state_ = std::make_unique<api::State>(options, context, device);
}

Runtime::~Runtime() {
  // Host tasks may still call this object, so they must end while it is whole.
  state_->executor.finish();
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
  return Program(state_->executor.keep_program(
      opencl::compile(state_->device, state_->cache, opencl::source_from_text(source, options))));
}

Program Runtime::compile_file(const std::string& path, std::string_view options) {
  return Program(state_->executor.keep_program(
      opencl::compile(state_->device, state_->cache, opencl::source_from_file(path, options))));
}

Program Runtime::load_binary(Bytes binary, std::string_view options) {
  return adopt(opencl::build_binary(state_->device, binary, std::string(options))());
}

Program Runtime::load_spirv(Bytes module, std::string_view options) {
  return adopt(opencl::build_spirv(state_->device, module, std::string(options))());
}

void Runtime::wait() {
  state_->executor.finish();
  if (const exec::Cause cause = state_->executor.take_failure()) cause->rethrow();
}

void Runtime::cancel() { state_->executor.cancel(); }

void Runtime::dump_dot(std::ostream& out) const {
  // Drawing takes a while, so it works on a copy and leaves the lock to the other threads.
  const auto [history, task_count] = state_->executor.copy_history();
  inspect::write_dot(out, history, task_count, state_->mapping);
}

Counters Runtime::counters() const { return state_->executor.counters(); }

std::string Runtime::device_name() const { return state_->device.name; }

Mapping Runtime::mapping() const { return state_->mapping; }

}  // namespace clweave
