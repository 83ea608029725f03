// What the two-chain loop costs besides time: events, waits, memory and, under callgrind,
// instructions. Usage: overhead [LAUNCHES]
#include <clweave/clweave.h>

#include <sys/resource.h>

#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

namespace cw = clweave;

namespace {

class TwoChains {
 public:
  void launch(std::size_t count) {
    for (const std::size_t end = iterations_ + count / 4; iterations_ < end; ++iterations_) {
      for (const Chain& chain : chains_) {
        rt.launch(produce_, {kItems}, cw::read(input_), cw::write(chain.between), iterations_);
        rt.launch(blend_, {kItems}, cw::read(chain.between), cw::read_write(chain.sum), 3);
      }
    }
  }

  void check() {
    const auto expected = static_cast<std::uint32_t>(3 * (iterations_ * (iterations_ - 1) / 2));
    for (const Chain& chain : chains_) {
      if (rt.download(chain.sum).get() != std::vector(kItems, expected)) {
        throw std::runtime_error("wrong result");
      }
    }
  }

  cw::Runtime rt;

 private:
  static constexpr std::size_t kItems = 256;
  using Buffer = cw::Buffer<std::uint32_t>;
  struct Chain {
    Buffer between;
    Buffer sum;
  };

  Buffer buffer() { return rt.buffer<std::uint32_t>("buffer", kItems); }

  cw::Program program_ = rt.compile(R"(
    #define I get_global_id(0)
    kernel void produce(global const uint* in, global uint* out, uint i) { out[I] = in[I] + i; }
    kernel void blend(global const uint* in, global uint* sum, uint weight) { sum[I] += weight * in[I]; })");
  cw::Kernel produce_ = program_.kernel("produce");
  cw::Kernel blend_ = program_.kernel("blend");
  Buffer input_ = buffer();
  std::vector<Chain> chains_{{buffer(), buffer()}, {buffer(), buffer()}};
  std::size_t iterations_ = 0;
};

double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

}  // namespace

// scripts/count_instructions counts inside this function.
extern "C" [[gnu::noinline]] void counted_launches(TwoChains& chains, std::size_t count);
void counted_launches(TwoChains& chains, std::size_t count) { chains.launch(count); }

int main(int argc, char** argv) try {
  const std::size_t launches = argc > 1 ? std::stoul(argv[1]) : 1000000;
  TwoChains chains;
  chains.launch(launches / 10);
  chains.check();
  const cw::Counters before = chains.rt.counters();
  const double megabytes_before = peak_megabytes();
  counted_launches(chains, launches - launches / 10);
  const cw::Counters after = chains.rt.counters();
  chains.check();

  std::printf("two chains, launches %lu to %lu: %lu events, %lu waits\n", before.launches,
              after.launches, after.events - before.events, after.waits - before.waits);
  std::printf("peak memory of the process: %.1f MiB, then %.1f MiB\n", megabytes_before,
              peak_megabytes());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
