#include <clweave/runtime.h>

#include <boost/algorithm/string/case_conv.hpp>

#include "runtime/api/devices.h"
#include "runtime/api/misuse.h"
#include "runtime/api/state.h"
#include "runtime/opencl/build.h"
#include "runtime/opencl/program.h"

namespace clweave {

namespace {

// The rest would have too few lanes each.
constexpr std::size_t kMostDevices = 32;

std::vector<opencl::Device> checked_count(std::vector<opencl::Device> devices) {
  if (!devices.empty() && devices.size() <= kMostDevices) return devices;
  api::misuse("Runtime: expected 1 to ", kMostDevices, " devices, got ", devices.size());
}

}  // namespace

api::State::State(Settings given, std::vector<opencl::Device> opened)
    : settings(std::move(given)),
      devices(checked_count(std::move(opened))),
      device(opencl::common_ground(devices)),
      mapping(mapping_for(device, settings.mapping)),
      cache(settings.cache_folder),
      dot_file("CLWEAVE_DOT", settings.dot_path),
      trace_file("CLWEAVE_TRACE", settings.trace_path),
      checker(settings.check ? std::make_unique<check::Checker>(device, cache) : nullptr),
      executor(device, devices, mapping, settings) {}

Runtime::Runtime() : Runtime(Options{}) {}

Runtime::Runtime(const Options& options) {
  const api::Settings settings(options);
  state_ = std::make_unique<api::State>(settings,
                                        opencl::open_devices(std::string_view(settings.devices)));
}

Runtime::Runtime(std::span<const cl_device_id> devices, const Options& options)
    : state_(std::make_unique<api::State>(api::Settings(options), opencl::open_devices(devices))) {}

Runtime::Runtime(cl_context context, cl_device_id device, const Options& options) {
  if (context == nullptr) api::misuse("Runtime: expected a context, got null");
  state_ = std::make_unique<api::State>(
      api::Settings(options), std::vector{opencl::adopt_device(context, device, options.devices)});
}

Runtime::~Runtime() {
  // Host tasks may still call this object, so they must end while it is whole.
  state_->executor.finish();
  const bool was_idle = !state_->executor.has_had_tasks();
  state_->dot_file.write(was_idle, [this](std::ostream& out) { dump_dot(out); });
  state_->trace_file.write(was_idle, [this](std::ostream& out) {
    const std::string ending = boost::to_lower_copy(state_->trace_file.path().extension().string(),
                                                    std::locale::classic());
    if (ending == ".svg") return dump_svg(out);
    ending == ".txt" ? dump_report(out) : dump_trace(out);
  });
}

Program Runtime::compile(std::string_view source, std::string_view options) {
  return Program(keep_program(*state_, opencl::compile(state_->device, state_->cache,
                                                       opencl::source_from_text(source, options))));
}

Program Runtime::compile_file(const std::string& path, std::string_view options) {
  return Program(keep_program(*state_, opencl::compile(state_->device, state_->cache,
                                                       opencl::source_from_file(path, options))));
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

std::vector<std::string> Runtime::device_names() const {
  std::vector<std::string> names;
  for (const opencl::Device& device : state_->devices) names.push_back(device.name);
  return names;
}

Mapping Runtime::mapping() const { return state_->mapping; }

}  // namespace clweave
