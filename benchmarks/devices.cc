// Several devices beside one, and a sweep over more data than the budget.
#include "benchmarks/raw_device.h"  // First, for the OpenCL version.

#include <clweave/clweave.h>

#include <string>
#include <thread>
#include <utility>

#include "benchmarks/contest.h"

namespace bench {
namespace {

namespace cw = clweave;
using Word = std::uint32_t;

constexpr const char* kSource = R"(
kernel void stir(global uint* data, int rounds) {
  uint value = data[get_global_id(0)] + get_global_id(0);
  for (int round = 0; round < rounds; ++round) value = (value ^ value >> 15) * 2654435761u + 1;
  data[get_global_id(0)] = value;
}
kernel void bump(global uint* data) { data[get_global_id(0)] += 1; })";

cw::Options on(const std::string& devices, std::size_t budget = 0) {
  cw::Options options;
  options.devices = devices;
  options.memory_budget = budget;
  return options;
}

struct Chains {
  std::size_t count;
  std::size_t steps;
  int rounds;
  /// Or else one chain after the other.
  bool is_interleaved = true;
};

// Its data stays where the last round left it.
class ChainsOn : public Contender {
 public:
  ChainsOn(const std::string& devices, Chains chains)
      : Contender(devices), chains_(chains), rt_(on(devices)) {
    for (std::size_t chain = 0; chain < chains.count; ++chain)
      data_.push_back(rt_.buffer<Word>("chain", kItems));
  }

  void reset() override { moved_before_ = rt_.counters().bytes_migrated; }
  void run() override {
    for (std::size_t task = 0; task < chains_.count * chains_.steps; ++task) {
      const std::size_t chain =
          chains_.is_interleaved ? task % chains_.count : task / chains_.steps;
      rt_.launch(stir_, cw::Range{kItems}.local(64), cw::read_write(data_[chain]), chains_.rounds);
    }
    rt_.wait();
    ++runs_;
  }
  std::vector<Word> result() override {
    // The contest wants the same result of every round.
    std::vector<Word> firsts;
    for (const auto& buffer : data_) {
      firsts.push_back(rt_.download(buffer.slice(kItems - 1, 1)).get()[0]);
      rt_.fill(buffer, 0);
    }
    rt_.wait();
    return firsts;
  }
  std::string note() override {
    const std::uint64_t moved = rt_.counters().bytes_migrated;
    return "buffers moved: " + std::to_string((moved - moved_before_) / kBytes) +
           " in the last round, " + std::to_string(moved / kBytes) + " in all " +
           std::to_string(runs_);
  }

 private:
  static constexpr std::size_t kItems = 1 << 14;
  static constexpr std::size_t kBytes = kItems * sizeof(Word);

  Chains chains_;
  cw::Runtime rt_;
  cw::Kernel stir_ = rt_.compile(kSource).kernel("stir");
  std::vector<cw::Buffer<Word>> data_;
  std::uint64_t moved_before_ = 0;
  std::size_t runs_ = 0;
};

void compare(const std::string& title, Chains chains, std::initializer_list<const char*> choices) {
  if (!is_selected(title)) return;
  Contenders contenders;
  for (const char* devices : choices)
    contenders.push_back(std::make_unique<ChainsOn>(devices, chains));
  hold_contest(title, chains.count * chains.steps, contenders);
}

struct Tiles {
  std::size_t count;
  std::size_t words;
  /// They are slices of one buffer.
  bool are_slices;
};

constexpr int kSweeps = 3;

class SweepInBudget : public Contender {
 public:
  explicit SweepInBudget(Tiles tiles)
      : Contender("a budget of a quarter"),
        rt_(on("", tiles.count / 4 * tiles.words * sizeof(Word))) {
    const auto whole = rt_.buffer<Word>("whole", tiles.are_slices ? tiles.count * tiles.words : 0);
    for (std::size_t tile = 0; tile < tiles.count; ++tile) {
      tiles_.push_back(tiles.are_slices ? whole.slice(tile * tiles.words, tiles.words)
                                        : rt_.buffer<Word>("tile", tiles.words));
    }
  }

  void run() override {
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      for (const auto& tile : tiles_) rt_.launch(bump_, {tile.size()}, cw::read_write(tile));
    }
    rt_.wait();
    done_ += kSweeps;
  }
  std::vector<Word> result() override {
    std::vector<Word> errors;
    for (const auto& tile : tiles_)
      errors.push_back(rt_.download(tile.slice(tile.size() - 1, 1)).get()[0] - done_);
    return errors;
  }
  std::string note() override {
    return "peak " + std::to_string(rt_.counters().peak_bytes >> 20) + " MiB";
  }

 private:
  cw::Runtime rt_;
  cw::Kernel bump_ = rt_.compile(kSource).kernel("bump");
  std::vector<cw::Buffer<Word>> tiles_;
  Word done_ = 0;
};

// The bound: each tile goes up and comes down once a sweep, both ways at once, with no kernel.
class PinnedTransfers : public Contender {
 public:
  explicit PinnedTransfers(Tiles tiles)
      : Contender("pinned transfers alone"), tiles_(tiles), bytes_(tiles.words * sizeof(Word)) {
    for (Direction& way : ways_) {
      way.queue = cl::CommandQueue(context_, cl::Device(rt_.device()));
      way.tile = cl::Buffer(context_, CL_MEM_READ_WRITE, bytes_);
      way.pinned = cl::Buffer(context_, CL_MEM_ALLOC_HOST_PTR, bytes_ * tiles.count);
      way.host = static_cast<char*>(
          way.queue.enqueueMapBuffer(way.pinned, CL_TRUE, CL_MAP_WRITE, 0, bytes_ * tiles.count));
    }
  }

  void run() override {
    auto& [up, down] = ways_;
    for (std::size_t step = 0; step < kSweeps * tiles_.count; ++step) {
      const std::size_t offset = step % tiles_.count * bytes_;
      check(up.queue.enqueueWriteBuffer(up.tile, CL_FALSE, 0, bytes_, up.host + offset));
      check(down.queue.enqueueReadBuffer(down.tile, CL_FALSE, 0, bytes_, down.host + offset));
    }
    for (Direction& way : ways_) check(way.queue.flush());
    for (Direction& way : ways_) check(way.queue.finish());
  }
  std::vector<Word> result() override { return std::vector<Word>(tiles_.count); }

 private:
  struct Direction {
    cl::CommandQueue queue;
    cl::Buffer tile;
    cl::Buffer pinned;
    char* host;
  };

  Tiles tiles_;
  std::size_t bytes_;
  cw::Runtime rt_;
  cl::Context context_{rt_.context(), /*retainObject=*/true};
  std::array<Direction, 2> ways_;
};

void sweep(const std::string& title, Tiles tiles) {
  if (!is_selected(title)) return;
  Contenders contenders;
  contenders.push_back(std::make_unique<SweepInBudget>(tiles));
  contenders.push_back(std::make_unique<PinnedTransfers>(tiles));
  hold_contest(title, kSweeps * tiles.count, contenders);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return bench::run_main(argc, argv, [] {
    using bench::compare;
    compare("sub-devices, 2 chains", {2, 100, 50}, {"cpu:1+1", "cpu:1"});
    compare("sub-devices, 8 chains one after the other", {8, 25, 50, false}, {"cpu:1+1", "cpu:1"});
    compare("sub-devices, 3 chains", {3, 70, 50}, {"cpu:1+1", "cpu:1"});
    compare("sub-devices, 4 chains of short kernels", {4, 300, 8}, {"cpu:1+1", "cpu:1"});
    if (std::thread::hardware_concurrency() > 4) {
      compare("unequal devices, independent tasks", {200, 1, 200}, {"cpu:3+1", "cpu:3", "cpu:1"});
    }
    bench::sweep("sweep, 32 buffers of 32 MiB", {32, 8 << 20, false});
    bench::sweep("sweep, 32 slices of 32 MiB", {32, 8 << 20, true});
    bench::sweep("sweep, 256 buffers of 2 MiB", {256, 1 << 19, false});
  });
}
