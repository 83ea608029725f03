#include "benchmarks/workload.h"

#include <algorithm>
#include <chrono>
#include <numeric>

namespace bench {
namespace {

// Every launch changes its output in a way that depends on the order.
std::string kernels(long rounds) {
  return "#define ROUNDS " + std::to_string(rounds) + R"(
#define IN(name) global const uint* name
kernel void advance(IN(in), global uint* out, uint value) {
  size_t i = get_global_id(0);
  uint x = 3 * out[i] + in[i] + value;
  for (int round = 0; round < ROUNDS; ++round) x = (x ^ x >> 15) * 2654435761u;
  out[i] = x;
}
kernel void join(IN(a), IN(b), IN(c), IN(d), IN(e), IN(f), IN(g), IN(h), global uint* out, uint value) {
  size_t i = get_global_id(0);
  out[i] = 3 * out[i] + a[i] + b[i] + c[i] + d[i] + e[i] + f[i] + g[i] + h[i] + value;
})";
}

double microseconds_with(long rounds) {
  constexpr std::size_t kSteps = 40;
  const Workload workload = chains(kernels(rounds), 1, kSteps);
  const auto contender = by_hand(workload, Schedule::one_queue);
  std::chrono::duration<double, std::micro> best = std::chrono::hours(1);
  for (int attempt = 0; attempt < 5; ++attempt) {
    contender->reset();
    const auto start = std::chrono::steady_clock::now();
    contender->run();
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count() / kSteps;
}

}  // namespace

std::string kernels_lasting(double microseconds) {
  constexpr long kTrialRounds = 10000;
  if (microseconds == 0) return kernels(0);
  static const double per_round = microseconds_with(kTrialRounds) / kTrialRounds;
  return kernels(static_cast<long>(microseconds / per_round));
}

std::vector<std::uint32_t> initial_contents(std::size_t buffer) {
  std::vector<std::uint32_t> contents(kItems);
  std::iota(contents.begin(), contents.end(), 1 + kItems * buffer);
  return contents;
}

Workload chains(const std::string& source, std::size_t count, std::size_t steps) {
  Workload workload{source, count + 1};
  for (std::uint32_t step = 0; step < steps; ++step) {
    for (std::size_t chain = 0; chain < count; ++chain) {
      workload.launches.push_back({{count}, chain, step, chain});
    }
  }
  return workload;
}

Workload fork_join(const std::string& source, std::size_t repeats) {
  constexpr std::size_t kRoot = kJoinWidth;
  constexpr std::size_t kSum = kJoinWidth + 1;
  Workload workload{source, kJoinWidth + 2};
  std::vector<Launch>& launches = workload.launches;
  for (std::uint32_t repeat = 0; repeat < repeats; ++repeat) {
    const std::size_t root = launches.size();
    launches.push_back({.inputs = {kSum}, .output = kRoot, .value = repeat, .signals = true});
    Launch join{.inputs = {}, .output = kSum, .value = repeat};
    for (std::size_t branch = 0; branch < kJoinWidth; ++branch) {
      Launch launch{{kRoot}, branch, repeat, branch};
      if (branch != 0) {
        launch.waits_for = {root};
        launch.signals = true;
        join.waits_for.push_back(launches.size());
      }
      join.inputs.push_back(branch);
      launches.push_back(launch);
    }
    launches.push_back(join);
  }
  return workload;
}

}  // namespace bench
