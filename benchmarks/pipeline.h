// A pipeline written once, and run as a recording, eagerly, and as a plain OpenCL loop.
#pragma once

#include "benchmarks/raw_device.h"  // First, for the OpenCL version.

#include <clweave/clweave.h>

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "benchmarks/contest.h"

namespace bench {

namespace cw = clweave;

/// One contender's own runtime, kernels and buffers.
struct Stage {
  cw::Kernel kernel(const char* name) const { return program.kernel(name); }

  cw::Runtime rt;
  cw::Program program = {};
  std::vector<cw::Buffer<float>> buffers = {};
};

/// The task calls of a `Recorder`, on a runtime. Scratch is an ordinary buffer for each name.
class Eager {
 public:
  explicit Eager(cw::Runtime& rt) : rt_(rt) {}

  template <class T>
  cw::Buffer<T> scratch(const std::string& name, std::size_t count) {
    auto& known = scratch_[name];
    if (known.size() == 0) known = rt_.buffer<T>(name, count);
    return known;
  }
  template <class... Arguments>
  void launch(const cw::Kernel& kernel, const cw::Range& range, const Arguments&... arguments) {
    rt_.launch(kernel, range, arguments...);
  }

 protected:
  cw::Runtime& rt_;

 private:
  std::map<std::string, cw::Buffer<float>> scratch_;
};

/// The same calls, written down for one in-order queue with no events. It sets only the arguments
/// that change.
class PlainLoop : public Eager {
 public:
  PlainLoop(Stage& stage, const std::string& source, const std::vector<std::string>& kernels);

  template <class... Arguments>
  void launch(const cw::Kernel& kernel, const cw::Range& range, const Arguments&... arguments) {
    add(kernel, range, {bytes_of(arguments)...});
  }
  void run(std::size_t repeats);

 private:
  struct Argument {
    cl_uint index;
    std::size_t size;
    /// Empty for local memory.
    std::string bytes;
    friend bool operator==(const Argument&, const Argument&) = default;
  };
  struct Launch {
    cl_kernel kernel;
    cw::detail::Grid grid;
    std::vector<Argument> changes;
  };

  template <class T>
  Argument bytes_of(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      return {0, sizeof value, {reinterpret_cast<const char*>(&value), sizeof value}};
    } else if constexpr (requires { value.count; }) {
      return {0, value.count * sizeof(float), {}};
    } else {
      const void* view = cw::detail::ArgumentTraits<T>::address(value);
      return bytes_of(reinterpret_cast<std::uintptr_t>(
          rt_.export_memory(cw::Buffer<float>(*static_cast<const cw::detail::BufferView*>(view)))));
    }
  }
  void add(const cw::Kernel& kernel, const cw::Range& range, std::vector<Argument> arguments);

  cl::CommandQueue queue_;
  std::map<const void*, cl::Kernel> kernels_;
  std::map<cl_kernel, std::vector<Argument>> last_arguments_;
  std::vector<Launch> launches_;
};

struct Pipeline {
  std::string title;
  std::string source;
  std::vector<std::string> kernels;
  /// The sizes of the buffers of floats, which start as `initial_floats`.
  std::vector<std::size_t> buffers;
  /// How often a round runs it before it waits.
  std::size_t repeats = 1;

  /// `body(target, stage)` makes the task calls on any of the three targets.
  template <class Body>
  Pipeline& does(Body body) {
    record = body;
    eager = body;
    plain = body;
    return *this;
  }

  std::function<void(cw::Recorder&, const Stage&)> record = nullptr;
  std::function<void(Eager&, const Stage&)> eager = nullptr;
  std::function<void(PlainLoop&, const Stage&)> plain = nullptr;
};

std::vector<float> initial_floats(std::size_t buffer, std::size_t size);

/// Replay against the plain loop, eager launches, the serial mapping and, if given, a peer. Times
/// are for one run of the pipeline.
void hold_contest(const Pipeline& pipeline, std::unique_ptr<Contender> peer = nullptr);

/// Eager launches under the serial mapping, with a trace, and in check mode.
void hold_observed_contest(const Pipeline& pipeline);

}  // namespace bench
