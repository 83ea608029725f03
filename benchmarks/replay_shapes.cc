#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <string>

#include "benchmarks/pipeline.h"
#include "benchmarks/replays.h"

namespace bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* kSource = R"(
kernel void spin(global float* y, int rounds) {
  int i = get_global_id(0);
  float v = y[i];
  for (int r = 0; r < rounds; ++r) v = v * 0.999f + 0.001f;
  y[i] = v;
}
kernel void branch(global const float* x, global float* y, int rounds) {
  int i = get_global_id(0);
  float v = x[i] + y[i];
  for (int r = 0; r < rounds; ++r) v = v * 0.499f + 0.001f;
  y[i] = v;
}
kernel void join(global const float* a, global const float* b, global const float* c,
                 global const float* d, global float* y) {
  int i = get_global_id(0);
  y[i] = 0.25f * (a[i] + b[i] + c[i] + d[i]);
}
kernel void blur(global const float* x, global float* y, int n) {
  int i = get_global_id(0);
  if (i > 0 && i < n - 1) y[i] = 0.33f * (x[i - 1] + x[i] + x[i + 1]) + 0.01f;
}
kernel void stage(global const float* x, global float* y, float a, int n) {
  int i = get_global_id(0);
  if (i < n) y[i] = a * x[i] + 1;
}
void apply(global const float* x, global float* y, float a) { *y = a * *x + 1; }
kernel void stage_by_helper(global const float* x, global float* y, float a, int n) {
  int i = get_global_id(0);
  if (i < n) apply(x + i, y + i, a);
})";

cw::Range in_groups(std::size_t items) { return cw::Range{items}.local(kGroup); }

// The rounds with which one group of `spin` lasts this long, in a queue that is never empty.
int rounds_lasting(double microseconds) {
  static const double per_round = [] {
    constexpr int kRounds = 20000;
    constexpr int kLaunches = 10;
    cw::Runtime rt;
    const cw::Kernel spin = rt.compile(kSource).kernel("spin");
    const auto y = rt.buffer<float>("y", kGroup);
    std::chrono::duration<double, std::micro> best = std::chrono::hours(1);
    for (int attempt = 0; attempt < 3; ++attempt) {
      const auto start = Clock::now();
      for (int launch = 0; launch < kLaunches; ++launch)
        rt.launch(spin, in_groups(kGroup), cw::read_write(y), kRounds);
      rt.wait();
      best = std::min<decltype(best)>(best, Clock::now() - start);
    }
    return best.count() / kLaunches / kRounds;
  }();
  return std::max(1, static_cast<int>(microseconds / per_round));
}

void chains(const std::string& title, int count, double microseconds, const Peer& peer) {
  if (!is_selected(title)) return;
  const int rounds = microseconds == 0 ? 1 : rounds_lasting(microseconds);
  Pipeline pipeline{title, kSource, {"spin"}, std::vector<std::size_t>(count, kGroup)};
  pipeline.does([=](auto& to, const Stage& stage) {
    const cw::Kernel spin = stage.kernel("spin");
    for (int task = 0; task < kTasks; ++task)
      to.launch(spin, in_groups(kGroup), cw::read_write(stage.buffers[task % count]), rounds);
  });
  hold_contest(pipeline, peer.chains != nullptr ? peer.chains(count, rounds) : nullptr);
}

void stencil(int items, const Peer& peer) {
  Pipeline pipeline{"640 stencil steps on " + std::to_string(items) + " items",
                    kSource,
                    {"blur"},
                    std::vector<std::size_t>(2, items)};
  if (!is_selected(pipeline.title)) return;
  pipeline.does([=](auto& to, const Stage& stage) {
    const cw::Kernel blur = stage.kernel("blur");
    for (int step = 0; step < kTasks; ++step) {
      to.launch(blur, in_groups(items), cw::read(stage.buffers[step % 2]),
                cw::write(stage.buffers[1 - step % 2]), items);
    }
  });
  hold_contest(pipeline, peer.stencil != nullptr ? peer.stencil(items) : nullptr);
}

void stages(const char* kernel, int items, std::size_t repeats) {
  constexpr int kStages = 16;
  Pipeline pipeline{
      std::string("16 per-item stages of ") + std::to_string(items) + " floats: " + kernel,
      kSource,
      {kernel},
      std::vector<std::size_t>(2, items),
      repeats};
  if (!is_selected(pipeline.title)) return;
  pipeline.does([=](auto& to, const Stage& stage) {
    const std::array between{to.template scratch<float>("t0", items),
                             to.template scratch<float>("t1", items)};
    const cw::Kernel step = stage.kernel(kernel);
    for (int index = 0; index < kStages; ++index) {
      to.launch(step, in_groups(items),
                cw::read(index == 0 ? stage.buffers[0] : between[index % 2]).per_item(),
                cw::overwrite(index == kStages - 1 ? stage.buffers[1] : between[1 - index % 2])
                    .per_item(),
                0.5f, items);
    }
  });
  hold_contest(pipeline);
}

void fork_join(const std::string& title, double microseconds, int repeats) {
  if (!is_selected(title)) return;
  const int rounds = microseconds == 0 ? 1 : rounds_lasting(microseconds);
  Pipeline pipeline{title, kSource, {"branch", "join"}, std::vector<std::size_t>(5, kGroup)};
  pipeline.does([=](auto& to, const Stage& stage) {
    const auto& b = stage.buffers;
    const cw::Kernel branch = stage.kernel("branch"), join = stage.kernel("join");
    for (int repeat = 0; repeat < repeats; ++repeat) {
      for (int index = 0; index < 4; ++index)
        to.launch(branch, in_groups(kGroup), cw::read(b[4]), cw::read_write(b[index]), rounds);
      to.launch(join, in_groups(kGroup), cw::read(b[0]), cw::read(b[1]), cw::read(b[2]),
                cw::read(b[3]), cw::overwrite(b[4]));
    }
  });
  hold_contest(pipeline);
}

void independent(int items, std::size_t repeats) {
  Pipeline pipeline{"16 independent launches of " + std::to_string(items) + " items",
                    kSource,
                    {"spin"},
                    std::vector<std::size_t>(16, items),
                    repeats};
  if (!is_selected(pipeline.title)) return;
  pipeline.does([=](auto& to, const Stage& stage) {
    const cw::Kernel spin = stage.kernel("spin");
    for (const auto& buffer : stage.buffers)
      to.launch(spin, in_groups(items), cw::read_write(buffer), 1);
  });
  hold_contest(pipeline);
}

}  // namespace

void replay_shapes(const Peer& peer) {
  const int large = RawDevice().is_cpu() ? 1 << 23 : 1 << 26;
  chains("640 tiny kernels in 1 chain", 1, 0, peer);
  chains("640 tiny kernels in 32 chains", 32, 0, peer);
  chains("640 kernels of 23 us in 32 chains", 32, 23, peer);
  stencil(4096, peer);
  stencil(32768, peer);
  stages("stage", 1024, 100);
  stages("stage", large, 1);
  stages("stage_by_helper", large, 1);
  fork_join("fork-join, tiny", 0, 100);
  fork_join("fork-join, 25 us", 25, 50);
  independent(1024, 100);
  independent(1 << 16, 10);
  independent(1 << 21, 1);
}

void time_recording() {
  if (!is_selected("recording")) return;
  cw::Runtime rt;
  const cw::Program program = rt.compile(kSource);
  const cw::Kernel branch = program.kernel("branch");
  std::vector<cw::Buffer<float>> buffers(24);
  for (auto& buffer : buffers) buffer = rt.buffer<float>("data", kGroup);
  std::printf("recording a random graph: ms to record, and for each of four replays\n");
  for (const std::size_t tasks : {100, 1000, 10000, 100000, 300000}) {
    auto start = Clock::now();
    const auto print_lap = [&] {
      const auto before = std::exchange(start, Clock::now());
      std::printf(" %9.2f", std::chrono::duration<double, std::milli>(start - before).count());
    };
    const cw::Graph graph = rt.record("random", [&](cw::Recorder& r) {
      std::minstd_rand random;
      for (std::size_t task = 0; task < tasks; ++task) {
        const std::size_t from = random() % buffers.size();
        const std::size_t to = (from + 1 + random() % (buffers.size() - 1)) % buffers.size();
        r.launch(branch, in_groups(kGroup), cw::read(buffers[from]), cw::read_write(buffers[to]),
                 1);
      }
    });
    std::printf("  %7zu tasks", tasks);
    print_lap();
    for (int replay = 0; replay < 4; ++replay) {
      rt.replay(graph);
      rt.wait();
      print_lap();
    }
    std::printf("\n");
  }
}

}  // namespace bench
