// How true a trace is, and what tracing and check mode cost.
#include "benchmarks/pipeline.h"  // First, for the OpenCL version.

#include <chrono>
#include <cstdio>
#include <sstream>

#include "benchmarks/replays.h"

namespace bench {
namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr const char* kSpin = R"(
kernel void spin(global uint* data, int rounds) {
  uint value = data[get_global_id(0)];
  for (int round = 0; round < rounds; ++round) value = (value ^ value >> 15) * 2654435761u + 1;
  data[get_global_id(0)] = value;
})";

struct TracedChain {
  static cw::Options options() {
    cw::Options options;
    options.mapping = cw::Mapping::serial;
    options.trace = true;
    return options;
  }

  void run(int launches, int rounds) {
    for (int i = 0; i < launches; ++i) rt.launch(spin, {1}, cw::read_write(data), rounds);
    rt.wait();
  }

  cw::Runtime rt{options()};
  cw::Kernel spin = rt.compile(kSpin).kernel("spin");
  cw::Buffer<std::uint32_t> data = rt.buffer<std::uint32_t>("data", 1);
};

void compare_with_wall_time() {
  if (!is_selected("traced time")) return;
  std::printf(
      "traced time of 50 kernels on one queue: ms each, sum, wall time, their ratio, and us "
      "from the last end to the return of wait()\n");
  for (const int rounds : {30'000, 300'000, 3'000'000}) {
    TracedChain chain;
    chain.run(1, 1);
    const auto start = Clock::now();
    chain.run(50, rounds);
    const auto end = Clock::now();
    const std::vector<cw::TracedTask> tasks = chain.rt.timeline();
    Milliseconds sum{};
    for (const cw::TracedTask& task : std::span(tasks).last(50)) sum += task.duration();
    std::printf("  %8.3f %9.2f %9.2f %7.4f %7.1f\n", sum.count() / 50, sum.count(),
                Milliseconds(end - start).count(), sum / (end - start),
                1000 * Milliseconds(end - tasks.back().ended.value()).count());
  }
}

void time_dumps() {
  if (!is_selected("dumps")) return;
  std::printf("dumps of a chain: ms and KiB of dot, trace, SVG and report\n");
  for (const int launches : {1000, 10'000, 100'000}) {
    TracedChain chain;
    chain.run(launches, 1);
    std::printf("  %6d tasks", launches);
    for (const auto dump : {&cw::Runtime::dump_dot, &cw::Runtime::dump_trace,
                            &cw::Runtime::dump_svg, &cw::Runtime::dump_report}) {
      std::ostringstream out;
      const auto start = Clock::now();
      (chain.rt.*dump)(out);
      std::printf(" %8.1f %6zu", Milliseconds(Clock::now() - start).count(),
                  out.view().size() >> 10);
    }
    std::printf("\n");
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return bench::run_main(argc, argv, [] {
    bench::compare_with_wall_time();
    bench::time_dumps();
    bench::run_algorithms(bench::hold_observed_contest);
  });
}
