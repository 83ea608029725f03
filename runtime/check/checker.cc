#include "runtime/check/checker.h"

#include <clweave/error.h>
#include <boost/algorithm/string/join.hpp>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "runtime/check/guarded_run.h"
#include "runtime/check/watched_run.h"
#include "runtime/exec/commands.h"

namespace clweave::check {
namespace {

void warn(const Job& job, const char* what, const std::string& why) {
  std::call_once(job.kernel->checked->warned, [&] {
    std::fprintf(stderr, "clweave: check mode sees %s of kernel %s, as %s\n", what,
                 job.signature().name.c_str(), why.c_str());
  });
}

// Why this launch cannot run as the kernel's checked copy, or empty.
std::string obstacle_to_watching(const Job& job) {
  if (!job.kernel->checked->kernel) return job.kernel->checked->obstacle;
  const bool is_aligned = std::ranges::all_of(job.declarations, [&](const Declaration& declared) {
    return !declared.use ||
           declared.view.begin % job.signature().parameters[declared.argument].alignment() == 0;
  });
  return is_aligned ? "" : "a slice is not aligned for its type";
}

}  // namespace

struct Checker::Station {
  Station(const opencl::Device& device, const opencl::Program& scan)
      : bench(device),
        watched(bench, opencl::another_kernel(scan, scan.kernels.at(0).signature())) {}
  // After an error the driver may still be reading the table.
  ~Station() { bench.finish(); }

  Bench bench;
  WatchedRun watched;
};

Checker::Checker(const opencl::Device& device, const opencl::BuildCache& cache)
    : device_(device), cache_(cache), scan_(opencl::compile(device, cache, {scan_text(), "-w"})) {}

Checker::~Checker() = default;

std::optional<exec::Task> Checker::task_for(const exec::Task& launch, const detail::Extent& given,
                                            std::vector<Declaration> declarations) {
  const std::shared_ptr<exec::KernelRecord>& kernel = *launch.launch()->handle;
  std::call_once(kernel->checked_built, [&] {
    kernel->checked = std::make_shared<CheckedKernel>(device_, cache_, kernel->program.built,
                                                      kernel->kernel.signature());
  });
  auto job =
      std::make_shared<const Job>(Job{kernel, *launch.launch(), given, std::move(declarations)});

  const std::string obstacle = obstacle_to_watching(*job);
  if (!obstacle.empty() && !can_be_guarded(*job, {launch.uses.data(), launch.uses.size()})) {
    warn(*job, "nothing", obstacle + " and its slices overlap");
    return std::nullopt;
  }
  if (!obstacle.empty()) warn(*job, "only the writes", obstacle);
  exec::Task task =
      exec::host_task(launch.name(), [this, job = std::move(job), is_watched = obstacle.empty()](
                                         exec::Uses uses) { run(*job, uses, is_watched); });
  task.command()->shown_as = TracedTask::Kind::kernel;
  task.uses = launch.uses;
  return task;
}

void Checker::run(const Job& job, exec::Uses uses, bool is_watched) {
  std::optional<Complaints> complaints;
  try {
    std::unique_ptr<Station> station;
    if (!idle_.try_pop(station)) station = std::make_unique<Station>(device_, scan_);
    if (is_watched) complaints = station->watched.run(job, uses);
    if (!complaints) {
      if (!can_be_guarded(job, uses)) throw Error("its checked copy needs smaller work-groups");
      warn(job, "only the writes", "its checked copy needs smaller work-groups");
      complaints = guarded_run(station->bench, job, uses);
    }
    idle_.push(std::move(station));
  } catch (const Error& error) {
    throw Error(job.signature().name + ": " + error.what(), error.code());
  }
  if (!complaints->empty()) throw Error(boost::join(*complaints, "\n"));
}

}  // namespace clweave::check
