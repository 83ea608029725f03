// Two independent chains, A1 -> A2 and B1 -> B2, written in plain program order. Times them under
// each mapping, checks the results and writes the task graph.
#include <clweave/clweave.h>

#include <array>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace cw = clweave;

namespace {

// Each launch is one work-group, so it leaves most of the device to the other chain.
constexpr const char* kSource = R"(
kernel void produce(global uint* out, uint seed) {
  uint value = seed + get_global_id(0);
  for (int round = 0; round < ROUNDS; ++round) value = (value ^ value >> 15) * 2654435761u;
  out[get_global_id(0)] = value;
}
kernel void blend(global const uint* in, global uint* sum, uint weight) {
  sum[get_global_id(0)] += weight * in[get_global_id(0)];
})";

constexpr int kRounds = 4000;
constexpr std::size_t kSize = 64;
using Sums = std::array<std::vector<std::uint32_t>, 2>;

// The range and the arguments change with every iteration.
std::size_t items(int i) { return kSize - 16 * static_cast<std::size_t>(i % 3); }
std::uint32_t seed(int chain, int i) { return 1000 * i + chain; }
std::uint32_t weight(int chain, int i) { return 1 + (i + chain) % 5; }

Sums expected_sums(int iterations) {
  Sums sums;
  for (int chain = 0; chain < 2; ++chain) {
    sums[chain].resize(kSize);
    for (int i = 0; i < iterations; ++i) {
      for (std::size_t item = 0; item < items(i); ++item) {
        std::uint32_t value = seed(chain, i) + item;
        for (int round = 0; round < kRounds; ++round) value = (value ^ value >> 15) * 2654435761U;
        sums[chain][item] += weight(chain, i) * value;
      }
    }
  }
  return sums;
}

class TwoChains {
 public:
  explicit TwoChains(cw::Mapping mapping) : rt(options_for(mapping)) {}

  // A1 A2 B1 B2, A1 A2 B1 B2, ... through one intermediate for each chain.
  Sums interleaved(int iterations) {
    const std::array between{buffer("a"), buffer("b")};
    const std::array sums{buffer("sum_a"), buffer("sum_b")};
    for (int i = 0; i < iterations; ++i) {
      for (int chain = 0; chain < 2; ++chain) {
        first_stage(chain, i, between[chain]);
        second_stage(chain, i, between[chain], sums[chain]);
      }
    }
    return {rt.download(sums[0]).get(), rt.download(sums[1]).get()};
  }

  // Every A1 and B1, then every A2 and B2, through an intermediate for each iteration.
  Sums staged(int iterations) {
    std::vector<std::array<Buffer, 2>> between;
    const std::array sums{buffer("sum_a"), buffer("sum_b")};
    for (int i = 0; i < iterations; ++i) {
      between.push_back({buffer("a" + std::to_string(i)), buffer("b" + std::to_string(i))});
      for (int chain = 0; chain < 2; ++chain) first_stage(chain, i, between[i][chain]);
    }
    for (int i = 0; i < iterations; ++i) {
      for (int chain = 0; chain < 2; ++chain)
        second_stage(chain, i, between[i][chain], sums[chain]);
    }
    return {rt.download(sums[0]).get(), rt.download(sums[1]).get()};
  }

  cw::Runtime rt;

 private:
  using Buffer = cw::Buffer<std::uint32_t>;

  static cw::Options options_for(cw::Mapping mapping) {
    cw::Options options;
    options.mapping = mapping;
    return options;
  }

  Buffer buffer(std::string_view name) { return rt.buffer<std::uint32_t>(name, kSize); }

  void first_stage(int chain, int i, const Buffer& out) {
    rt.launch(produce_, cw::Range{items(i)}.local(items(i)), cw::write(out), seed(chain, i));
  }

  void second_stage(int chain, int i, const Buffer& in, const Buffer& sum) {
    rt.launch(blend_, cw::Range{items(i)}.local(items(i)), cw::read(in), cw::read_write(sum),
              weight(chain, i));
  }

  cw::Program program_ = rt.compile(kSource, "-DROUNDS=" + std::to_string(kRounds));
  cw::Kernel produce_ = program_.kernel("produce");
  cw::Kernel blend_ = program_.kernel("blend");
};

// Runs one order twice, and prints the first time and the second.
bool report(const char* order, Sums (TwoChains::*run)(int), cw::Mapping mapping, int iterations,
            const Sums& expected) {
  TwoChains chains(mapping);
  std::array<double, 2> milliseconds{};
  cw::Counters before;
  bool is_right = true;
  for (double& time : milliseconds) {
    before = chains.rt.counters();
    const auto start = std::chrono::steady_clock::now();
    is_right = (chains.*run)(iterations) == expected && is_right;
    time =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  const cw::Counters after = chains.rt.counters();
  std::printf("%-12s %-19s %8.1f %8.1f %7lu %7lu %6lu  %s\n", order, name_of(mapping).data(),
              milliseconds[0], milliseconds[1], after.queues, after.events - before.events,
              after.waits - before.waits, is_right ? "right" : "WRONG");
  return is_right;
}

int parse_iterations(std::string_view text) {
  int iterations = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), iterations);
  return error == std::errc() && end == text.end() && iterations <= 100000 ? iterations : 0;
}

}  // namespace

int main(int argc, char** argv) try {
  const int iterations = argc > 1 ? parse_iterations(argv[1]) : 500;
  const std::string graph_path = argc > 2 ? argv[2] : "two_chains.dot";
  if (iterations <= 0 || argc > 3) {
    std::puts("usage: two_chains [ITERATIONS (1 to 100000; 500)] [GRAPH (two_chains.dot)]");
    return std::string_view(argv[1]) == "--help" ? 0 : 2;
  }

  TwoChains drawn(cw::Mapping::automatic);
  std::printf("%d iterations, %d launches, on %s\n\n", iterations, 4 * iterations,
              drawn.rt.device_name().c_str());
  std::printf("%-12s %-19s %8s %8s %7s %7s %6s  %s\n", "order", "mapping", "cold ms", "warm ms",
              "queues", "events", "waits", "result");
  const Sums expected = expected_sums(iterations);
  bool is_right = true;
  for (const auto& [order, run] : {std::pair("interleaved", &TwoChains::interleaved),
                                   std::pair("staged", &TwoChains::staged)}) {
    for (const cw::Mapping mapping : cw::kMappings) {
      try {
        is_right = report(order, run, mapping, iterations, expected) && is_right;
      } catch (const cw::Error& error) {
        if (mapping != cw::Mapping::out_of_order_queue) throw;
        std::printf("%-12s %-19s %s\n", order, name_of(mapping).data(), error.what());
      }
    }
  }

  drawn.interleaved(3);
  drawn.staged(2);
  std::ofstream graph(graph_path);
  drawn.rt.dump_dot(graph);
  if (!graph.flush()) throw std::runtime_error("cannot write " + graph_path);
  std::printf("\nA few iterations of each order are in %s. To see them: dot -Tsvg -O %s\n",
              graph_path.c_str(), graph_path.c_str());
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "two_chains: %s\n", error.what());
  return 1;
}
