#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "runtime/api/state.h"
#include "runtime/fuse/kernel_code.h"
#include "runtime/opencl/program_text.h"
#include "runtime/replay/script.h"

namespace clweave::replay {

/// What a program's source allows.
struct ProgramCode {
  /// Why none of its kernels is fused, or empty.
  std::string obstacle;
  /// Kernels share a build only if their flags and pragmas are the same.
  std::pair<std::string, std::string> flags_and_pragmas = {};
  std::string fingerprint = {};
  std::map<std::string, fuse::KernelCode> kernels = {};
};

/// A launch as the fuser sees it.
struct Fusible {
  const ProgramCode* program = nullptr;
  const fuse::KernelCode* kernel = nullptr;
  /// Why it is not, or empty.
  std::string obstacle = {};
};

/// Reads users' programs and builds generated ones, for one runtime. Any thread may call it.
class Fuser {
 public:
  static Fuser& of(api::State& state);

  explicit Fuser(api::State& state) : state_(state) {}

  Fusible inspect(const Call& call, const Script& script);
  /// Its kernels take offsets. Throws if it does not build.
  std::shared_ptr<exec::ProgramRecord> build(const ProgramCode& like, const std::string& text);
  /// `fill_words(to, low, high)` and `copy_words(from, to)`.
  std::shared_ptr<exec::KernelRecord> own_kernel(const std::string& name);

 private:
  const ProgramCode& code_of(exec::ProgramRecord& program);
  std::shared_ptr<exec::ProgramRecord> compile(const opencl::Source& source, bool takes_offsets);

  api::State& state_;
  std::mutex mutex_;
  /// Spares a program that records the same again a load from the build cache.
  std::map<std::string, std::shared_ptr<exec::ProgramRecord>> recent_;
};

fuse::Passing passing_of(const Operand& operand, const opencl::Parameter& parameter);

}  // namespace clweave::replay
