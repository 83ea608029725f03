#pragma once

#include "tests/support/driver_spy.h"  // First, for the OpenCL version.

#include <clweave/clweave.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <functional>
#include <future>
#include <numeric>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace clweave::test {

using Ints = std::vector<int>;

inline constexpr const char* kIntKernels = R"(
#define I get_global_id(0)
kernel void set(global int* out, int value) { out[I] = value; }
kernel void add(global const int* in, global int* sum) { sum[I] += in[I]; }
kernel void gated_set(global int* out, int value) { out[I] = value; }
kernel void gated_add(global const int* in, global int* sum) { sum[I] += in[I]; })";

inline Options with(Mapping mapping) {
  Options options;
  options.mapping = mapping;
  return options;
}

/// For two devices on any machine. Each gets a context, so they share nothing.
inline std::array<cl_device_id, 2> best_device_twice() {
  cl_device_id best = Runtime().device();
  return {best, best};
}

/// A runtime with a few kernels on buffers of four integers.
struct Bench {
  explicit Bench(const Options& options = {}) : rt(options) {}
  explicit Bench(std::span<const cl_device_id> devices, const Options& options = {})
      : rt(devices, options) {}

  Buffer<int> ints(std::string_view name) { return rt.buffer<int>(name, 4); }
  void set(const Buffer<int>& out, int value) { launch("set", write(out), value); }
  void add(const Buffer<int>& in, const Buffer<int>& sum) {
    launch("add", read(in), read_write(sum));
  }
  template <class... Arguments>
  void launch(std::string_view kernel, const Arguments&... arguments) {
    rt.launch(program.kernel(kernel), {4}, arguments...);
  }
  Ints get(const Buffer<int>& buffer) { return rt.download(buffer).get(); }

  Runtime rt;
  Program program = rt.compile(kIntKernels);
};

inline Ints all(int value) { return Ints(4, value); }

inline Ints counting(std::size_t count, int first = 0) {
  Ints values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

inline std::string dumped(const Runtime& rt, void (Runtime::*dump)(std::ostream&) const) {
  std::ostringstream out;
  (rt.*dump)(out);
  return out.str();
}
inline std::string dot_of(const Runtime& rt) { return dumped(rt, &Runtime::dump_dot); }

/// Holds host tasks up until it is opened, or goes.
class Latch {
 public:
  Latch() = default;
  ~Latch() { open(); }
  Latch(const Latch&) = delete;
  Latch& operator=(const Latch&) = delete;

  void open() {
    if (!std::exchange(is_open_, true)) promise_.set_value();
  }
  [[nodiscard]] std::shared_future<void> opened() const { return opened_; }

 private:
  std::promise<void> promise_;
  std::shared_future<void> opened_ = promise_.get_future();
  bool is_open_ = false;
};

/// Runs under every mapping that is not another's alias, and watches the driver.
class EachMapping : public testing::TestWithParam<Mapping>, public DriverSpy, public Bench {
 protected:
  EachMapping() : Bench(with(GetParam())) {}
  ~EachMapping() override {
    open_gate();
    EXPECT_EQ(waits_for_unflushed_queues, 0);
  }
};

/// For tests that need independent work to overtake a gated kernel.
class Overlap : public EachMapping {
  void SetUp() override {
    if (GetParam() == Mapping::out_of_order_queue && rt.device_name().starts_with("NVIDIA")) {
      GTEST_SKIP() << "this driver's out-of-order queue runs in order";
    }
  }
};

inline std::string mapping_name(const testing::TestParamInfo<Mapping>& info) {
  return std::string(name_of(info.param));
}

inline auto every_mapping() {
  return testing::Values(Mapping::serial, Mapping::in_order_queues, Mapping::out_of_order_queue);
}
inline auto parallel_mappings() {
  return testing::Values(Mapping::in_order_queues, Mapping::out_of_order_queue);
}

/// A watchdog: the limit is far above what any machine needs.
inline bool eventually(const std::function<bool()>& holds) {
  const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  while (!holds()) {
    if (std::chrono::steady_clock::now() > limit) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return true;
}

template <class T>
bool becomes_ready(const Future<T>& future) {
  return eventually([&] { return future.ready(); });
}

/// For what must not happen: gives it time to.
template <class T>
bool stays_pending(const Future<T>& future) {
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  return !future.ready();
}

/// The message of the `Error` that the call throws.
inline std::string error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

template <class... Parts>
auto mentions(const Parts&... parts) {
  return testing::AllOf(testing::HasSubstr(parts)...);
}

}  // namespace clweave::test
