// Random programs, run by the runtime and one call at a time on the host.
#include "tests/support/fixtures.h"

#include <rapidcheck/gtest.h>

#include <cstdint>
#include <utility>

namespace clweave::test {
namespace {

using Words = std::vector<std::uint32_t>;

constexpr std::size_t kBuffers = 8;
constexpr std::size_t kWords = 64;

// `rounds` makes a launch heavy without changing its result: the mix is undone by its inverse.
constexpr const char* kSource = R"(
uint dawdle(uint x, int rounds) {
  for (int i = 0; i < rounds; ++i) x = rotate(x * 3u, 7u);
  for (int i = 0; i < rounds; ++i) x = rotate(x, 25u) * 0xAAAAAAABu;
  return x;
}
#define I get_global_id(0)
kernel void set(global uint* out, uint value, int rounds) { out[I] = dawdle(value + I, rounds); }
kernel void map(global const uint* in, global uint* out, uint value, int rounds) {
  out[I] = dawdle(5 * in[I] + value, rounds);
}
kernel void mix3(global const uint* a, global const uint* b, global uint* out, uint value, int rounds) {
  out[I] = dawdle(3 * out[I] + 7 * a[I] + 11 * b[I] + value, rounds);
})";

template <class T>
T below(T limit) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<T>(0, limit));
}

class RandomProgram {
 public:
  RandomProgram(Runtime& rt, const Program& program) : rt_(rt), program_(program) {
    for (Twin& twin : twins_) renew(twin);
  }

  void step() {
    Twin& out = any();
    switch (below(12)) {
      case 0:
        return renew(out);
      case 1:
        return upload(out);
      case 2:
        return download(out);
      case 3:
        if (below(8) == 0) rt_.wait();
        return;
      case 4:
      case 5:
        return set(out);
      case 6:
      case 7:
      case 8:
        return map(any(), out);
      default:
        return mix3(any(), any(), out);
    }
  }

  void check() {
    for (const Twin& twin : twins_) download(twin);
    for (const auto& [future, expected] : downloads_) RC_ASSERT(future.get() == expected);
  }

 private:
  struct Twin {
    Buffer<std::uint32_t> device;
    Words host;
  };

  Twin& any() { return twins_[below(kBuffers)]; }
  static int rounds() { return *rc::gen::element(0, 0, 0, 300, 3000); }
  static std::size_t items() {
    return *rc::gen::element(kWords, kWords, kWords / 2, std::size_t{0});
  }

  void renew(Twin& twin) { twin = {rt_.buffer<std::uint32_t>("buffer", kWords), Words(kWords)}; }

  void upload(Twin& to) {
    to.host.assign(kWords, below(1000));
    rt_.upload(to.device, to.host);
  }

  void download(const Twin& from) { downloads_.emplace_back(rt_.download(from.device), from.host); }

  void set(Twin& out) {
    const std::uint32_t value = below(4);
    rt_.launch(program_.kernel("set"), {kWords}, overwrite(out.device), value, rounds());
    for (std::size_t i = 0; i < kWords; ++i) out.host[i] = value + i;
  }

  void map(const Twin& in, Twin& out) {
    const std::size_t count = items();
    const std::uint32_t value = below(4);
    rt_.launch(program_.kernel("map"), {count}, read(in.device), write(out.device), value,
               rounds());
    for (std::size_t i = 0; i < count; ++i) out.host[i] = 5 * in.host[i] + value;
  }

  void mix3(const Twin& a, const Twin& b, Twin& out) {
    const std::size_t count = items();
    const std::uint32_t value = below(4);
    rt_.launch(program_.kernel("mix3"), {count}, read(a.device), read(b.device),
               read_write(out.device), value, rounds());
    for (std::size_t i = 0; i < count; ++i) {
      out.host[i] = 3 * out.host[i] + 7 * a.host[i] + 11 * b.host[i] + value;
    }
  }

  Runtime& rt_;
  const Program& program_;
  std::array<Twin, kBuffers> twins_;
  std::vector<std::pair<Future<Words>, Words>> downloads_;
};

class RandomPrograms : public testing::TestWithParam<Mapping> {};
INSTANTIATE_TEST_SUITE_P(Mappings, RandomPrograms, testing::ValuesIn(kMappings), mapping_name);

// One runtime serves all programs, so that they meet its pools and measured costs in many states.
TEST_P(RandomPrograms, AgreeWithASequentialOracle) {
  const DriverSpy spy;
  Runtime rt(with(GetParam()));
  const Program program = rt.compile(kSource);
  EXPECT_TRUE(rc::check([&] {
    RandomProgram random(rt, program);
    for (int steps = *rc::gen::inRange(1, 400); steps > 0; --steps) random.step();
    random.check();
  }));
  EXPECT_EQ(spy.waits_for_unflushed_queues, 0);
}

}  // namespace
}  // namespace clweave::test
