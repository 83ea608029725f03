// Random programs, run by the runtime and one call at a time on the host.
#include "tests/support/fixtures.h"

#include <rapidcheck/gtest.h>

#include <cstdint>
#include <optional>
#include <utility>

namespace clweave::test {
namespace {

using Word = std::uint32_t;
using Words = std::vector<Word>;

constexpr std::size_t kSide = 16;
constexpr std::size_t kWords = kSide * kSide;

// `rounds` makes a launch heavy without changing its result: the mix is undone by its inverse.
constexpr const char* kSource = R"(
uint dawdle(uint x, int rounds) {
  for (int i = 0; i < rounds; ++i) x = rotate(x * 3u, 7u);
  for (int i = 0; i < rounds; ++i) x = rotate(x, 25u) * 0xAAAAAAABu;
  return x;
}
#define I get_global_id(0)
kernel void set(global uint* out, uint value, int rounds) { out[I] = dawdle(value, rounds); }
kernel void mix3(global const uint* a, global const uint* b, global uint* out, uint value, int rounds) {
  out[I] = dawdle(3 * out[I] + 7 * a[I] + 11 * b[I] + value, rounds);
}
kernel void paint(read_only image2d_t in, write_only image2d_t out, uint value) {
  int2 at = (int2)(I, get_global_id(1));
  write_imageui(out, at, read_imageui(in, at) + value);
})";

struct Planted {};

template <class T>
T below(T limit) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<T>(0, limit));
}

// The oracle's elements. A spoiled one is empty.
using Cells = std::span<std::optional<Word>>;

bool is_good(Cells cells) {
  return std::ranges::all_of(cells, [](const auto& cell) { return cell.has_value(); });
}

// What a task does to its output, in the oracle. `value_at` runs only if the inputs are good.
template <class ValueAt>
void apply(Cells out, bool runs, ValueAt value_at) {
  std::vector<std::optional<Word>> values(out.size());
  for (std::size_t i = 0; runs && i < out.size(); ++i) values[i] = value_at(i);
  std::ranges::copy(values, out.begin());
}

// Beside the device buffers it has one pinned buffer, and two images.
template <std::size_t kDeviceBuffers>
class RandomProgram {
  static constexpr std::size_t kBuffers = kDeviceBuffers + 1;
  static constexpr std::size_t kTwins = kBuffers + 2;

 public:
  RandomProgram(Runtime& rt, const std::array<Program, 2>& programs)
      : rt_(rt), programs_(programs) {
    for (std::size_t twin = 0; twin < kTwins; ++twin) renew(twin);
  }

  void step() {
    using Step = void (RandomProgram::*)();
    constexpr std::array<Step, 16> kSteps{
        &RandomProgram::renew_any, &RandomProgram::upload, &RandomProgram::download_any,
        &RandomProgram::fill,      &RandomProgram::copy,   &RandomProgram::copy_rect,
        &RandomProgram::set,       &RandomProgram::set,    &RandomProgram::set_part,
        &RandomProgram::mix3,      &RandomProgram::mix3,   &RandomProgram::mix3,
        &RandomProgram::host,      &RandomProgram::native, &RandomProgram::paint,
        &RandomProgram::rare};
    (this->*kSteps[below(kSteps.size())])();
  }

  void check() {
    for (std::size_t twin = 0; twin < kTwins; ++twin) {
      download(span_of(twin, 0, kWords));
      if (twin < kBuffers) download(span_of(twin, kWords - 8, 8));
    }
    drain();
    for (const auto& [future, expected] : downloads_) {
      if (expected) {
        RC_ASSERT(future.get() == *expected);
      } else {
        RC_ASSERT_THROWS_AS(future.get(), Planted);
      }
    }
  }

 private:
  struct Span {
    std::size_t twin;
    Buffer<Word> buffer;  // An image too, which the calls that take both cannot tell.
    Cells cells;
  };

  Span span_of(std::size_t twin, std::size_t first, std::size_t count) {
    const Buffer<Word> whole(views_[twin]);
    return {twin, twin < kBuffers ? whole.slice(first, count) : whole,
            Cells(cells_[twin]).subspan(first, count)};
  }

  static std::size_t any_size() { return *rc::gen::element(kWords, kWords, 128UL, 40UL, 3UL); }

  Span any(std::size_t count, std::size_t twins) {
    const std::size_t room = kWords - count;
    const std::size_t first = below(2) == 0 ? below(room + 1) : below(room / 128 + 1) * 128;
    return span_of(below(count == kWords ? twins : std::min(twins, kBuffers)), first, count);
  }

  // Work-items may not read what others write, so an input is the output itself or apart from it.
  Span input_for(const Span& out, std::size_t twins) {
    const Span in = any(out.cells.size(), twins);
    const auto distance = std::abs(in.cells.data() - out.cells.data());
    return in.twin == out.twin && distance < std::ssize(out.cells) ? out : in;
  }

  Kernel kernel(const char* name) {
    return below(4) == 0 ? programs_[1].kernel(name) : pinned(name);
  }
  Kernel pinned(const char* name) {
    const Kernel kernel = programs_[0].kernel(name);
    return below(2) == 0 ? kernel : kernel.on(below(devices_));
  }
  static int rounds() { return *rc::gen::element(0, 0, 0, 100, 1000); }

  void renew(std::size_t twin) {
    if (twin >= kBuffers) {
      views_[twin] = rt_.image<Word>("image", {kSide, kSide}, {CL_R, CL_UNSIGNED_INT32}).view();
    } else {
      views_[twin] = (twin < kDeviceBuffers ? rt_.buffer<Word>("buffer", kWords)
                                            : rt_.pinned<Word>("pinned", kWords))
                         .view();
    }
    cells_[twin].fill(0);
  }
  void renew_any() { renew(below(kTwins)); }

  void upload() {
    const Span to = any(any_size(), kTwins);
    Words data(to.cells.size());
    std::iota(data.begin(), data.end(), below(1000));
    rt_.upload(to.buffer, data);
    apply(to.cells, true, [&](std::size_t i) { return data[i]; });
  }

  void download(const Span& from) {
    std::optional<Words> expected;
    if (is_good(from.cells)) {
      expected.emplace();
      for (const auto& cell : from.cells) expected->push_back(*cell);
    }
    downloads_.emplace_back(rt_.download(from.buffer), expected);
  }
  void download_any() { download(any(any_size(), kTwins)); }

  void fill() {
    const Span to = any(any_size(), kTwins);
    const Word value = below(1000);
    rt_.fill(to.buffer, value);
    apply(to.cells, true, [&](std::size_t /*i*/) { return value; });
  }

  void copy() {
    const Span from = any(any_size(), kTwins);
    const Span to = any(from.cells.size(), kTwins);
    rt_.copy(from.buffer, to.buffer);
    apply(to.cells, is_good(from.cells), [&](std::size_t i) { return *from.cells[i]; });
  }

  void copy_rect() {
    const Span from = any(kWords, kBuffers), to = any(kWords, kBuffers);
    const Rect source{below(100U), 5, 3, 5 + below(40U)}, target{below(100U), 5, 3, 5 + below(40U)};
    rt_.copy(from.buffer, source, to.buffer, target);
    const auto at = [](const Rect& rect, std::size_t i) {
      return rect.first + i / 5 * rect.pitch + i % 5;
    };
    std::array<std::optional<Word>, 15> moved;
    for (std::size_t i = 0; i < moved.size(); ++i) moved[i] = from.cells[at(source, i)];
    for (std::size_t i = 0; i < moved.size(); ++i) {
      to.cells[at(target, i)] = is_good(moved) ? moved[i] : std::nullopt;
    }
  }

  void set() {
    const Span out = any(any_size(), kDeviceBuffers);
    const Word value = below(4);
    if (below(2) == 0) {
      rt_.launch(kernel("set"), {out.cells.size()}, overwrite(out.buffer), value, rounds());
      return apply(out.cells, true, [&](std::size_t /*i*/) { return value; });
    }
    rt_.launch(kernel("set"), {3}, write(out.buffer), value, rounds());
    for (auto& cell : out.cells.first(3)) cell = cell ? std::optional(value) : std::nullopt;
  }

  void set_part() {
    const Span out = any(kWords, kDeviceBuffers);
    const std::size_t first = below(kWords - 40);
    rt_.launch(kernel("set"), Range{40}.offset(first), overwrite(out.buffer).part(first, 40), 9,
               rounds());
    apply(out.cells.subspan(first, 40), true, [](std::size_t /*i*/) { return 9; });
  }

  void mix3() {
    const Span out = any(any_size(), kDeviceBuffers);
    const Span a = input_for(out, kDeviceBuffers), b = input_for(out, kDeviceBuffers);
    const Word value = below(4);
    rt_.launch(kernel("mix3"), {out.cells.size()}, read(a.buffer), read(b.buffer),
               read_write(out.buffer), value, rounds());
    apply(out.cells, is_good(a.cells) && is_good(b.cells) && is_good(out.cells),
          [&](std::size_t i) {
            return 3 * *out.cells[i] + 7 * *a.cells[i] + 11 * *b.cells[i] + value;
          });
  }

  void host() {
    const Span out = any(any_size(), kTwins);
    const Span in = input_for(out, kTwins);
    const bool throws = below(8) == 0;
    const auto triple = [throws](std::span<const Word> from, std::span<Word> to) {
      if (throws) throw Planted();
      for (std::size_t i = 0; i < to.size(); ++i) to[i] = 3 * from[i] + 1;
    };
    rt_.host("triple", read(in.buffer), overwrite(out.buffer), triple);
    apply(out.cells, !throws && is_good(in.cells),
          [&](std::size_t i) { return 3 * *in.cells[i] + 1; });
  }

  void native() {
    const Span out = any(any_size(), kDeviceBuffers);
    const Word value = below(1000);
    rt_.native_on(below(devices_), "fill", write(out.buffer),
                  [value](cl_command_queue queue, cl_mem to) {
                    clEnqueueFillBuffer(queue, to, &value, sizeof value, 0, sizeof value, 0,
                                        nullptr, nullptr);
                  });
    if (out.cells[0]) out.cells[0] = value;
  }

  void paint() {
    const std::size_t from = kBuffers + below(2U);
    const std::size_t to = 2 * kBuffers + 1 - from;
    rt_.launch(pinned("paint"), {kSide, kSide}, read(Image<Word>(views_[from])),
               overwrite(Image<Word>(views_[to])), 5);
    apply(cells_[to], is_good(cells_[from]), [&](std::size_t i) { return *cells_[from][i] + 5; });
  }

  void rare() {
    if (below(6) == 0) drain();
  }

  void drain() {
    while (true) {
      try {
        return rt_.wait();
      } catch (const Planted&) {
        continue;
      }
    }
  }

  Runtime& rt_;
  std::size_t devices_ = rt_.device_names().size();
  const std::array<Program, 2>& programs_;  // With source, and without.
  std::array<detail::BufferView, kTwins> views_;
  std::array<std::array<std::optional<Word>, kWords>, kTwins> cells_;
  std::vector<std::pair<Future<Words>, std::optional<Words>>> downloads_;
};

// One runtime serves all programs, so that they meet its pools and measured costs in many states.
template <std::size_t kDeviceBuffers>
void check_programs(Runtime& rt) {
  const Program program = rt.compile(kSource);
  const std::array programs{program, rt.load_binary(program.binary())};
  EXPECT_TRUE(rc::check([&] {
    RandomProgram<kDeviceBuffers> random(rt, programs);
    for (int steps = *rc::gen::inRange(1, 400); steps > 0; --steps) random.step();
    random.check();
  }));
}

// That mapping is another's alias, so it takes the cautious paths for unknown drivers instead.
class RandomPrograms : public testing::TestWithParam<Mapping>, public DriverSpy {
 protected:
  RandomPrograms() { has_unknown_name = has_own_memory = GetParam() == Mapping::automatic; }
  ~RandomPrograms() override { EXPECT_EQ(waits_for_unflushed_queues, 0); }

  /// Sixteen buffers and images are four times this.
  static Options with_a_quarter() {
    Options options = with(GetParam());
    options.memory_budget = 4 * kWords * sizeof(Word);
    return options;
  }
};
INSTANTIATE_TEST_SUITE_P(Mappings, RandomPrograms, testing::ValuesIn(kMappings), mapping_name);

// With CLWEAVE_DEVICES=all, these two cover every device of the machine.
TEST_P(RandomPrograms, AgreeWithASequentialOracle) {
  Runtime rt(with(GetParam()));
  check_programs<6>(rt);
}

TEST_P(RandomPrograms, AgreeUnderABudget) {
  Runtime rt(with_a_quarter());
  check_programs<14>(rt);
  EXPECT_GT(rt.counters().bytes_evicted, 0);
  EXPECT_LE(rt.counters().peak_bytes, with_a_quarter().memory_budget);
}

TEST_P(RandomPrograms, AgreeOnTwoDevices) {
  Runtime rt(best_device_twice(),
             GetParam() == Mapping::in_order_queues ? with_a_quarter() : with(GetParam()));
  check_programs<6>(rt);
  EXPECT_GT(rt.counters().bytes_migrated, 0);
}

}  // namespace
}  // namespace clweave::test
