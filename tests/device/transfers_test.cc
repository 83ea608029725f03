#include <array>

#include "tests/support/fixtures.h"

namespace clweave::test {
namespace {

// On a device that shares the host's memory, and on one that pretends not to.
class Transfers : public testing::TestWithParam<bool>, public DriverSpy {
 protected:
  Transfers() { has_own_memory = GetParam(); }
};
INSTANTIATE_TEST_SUITE_P(OwnMemory, Transfers, testing::Bool());

TEST_P(Transfers, EveryWayUpMeetsEveryWayDown) {
  Runtime rt;
  for (const std::size_t size : {1, 1000, 1000003}) {
    const auto parent = rt.buffer<int>("parent", size + 3);
    for (const auto& buffer :
         {rt.buffer<int>("whole", size), parent.slice(3, size), rt.pinned<int>("pinned", size)}) {
      EXPECT_TRUE(rt.download(buffer).get() == Ints(size));
      Ints sent = counting(size, 1);
      Ints received(size);
      rt.upload(buffer, std::span(sent));
      const auto first = rt.download_borrowed(buffer, received);
      sent = counting(size, 2);
      const auto is_free = rt.upload_borrowed(buffer, sent);
      const auto second = rt.download(buffer);
      is_free.get();
      std::ranges::fill(sent, -1);
      first.get();
      EXPECT_TRUE(received == counting(size, 1));
      EXPECT_TRUE(second.get() == counting(size, 2));
    }
  }
}

TEST_P(Transfers, AStreamThroughOneBufferAStageKeepsItsFramesApart) {
  Bench bench;
  Runtime& rt = bench.rt;
  constexpr std::size_t kSize = 300000;
  const auto in = rt.buffer<int>("in", kSize), out = rt.buffer<int>("out", kSize);
  const auto pinned = rt.pinned<int>("pinned", kSize);
  std::vector<Future<bool>> verdicts;
  for (int frame = 0; frame < 30; ++frame) {
    if (frame % 2 == 0) {
      rt.upload(in, counting(kSize, frame));
    } else {
      rt.host("decode", overwrite(in),
              [=](std::span<int> data) { std::iota(data.begin(), data.end(), frame); });
    }
    rt.fill(out, 1);
    rt.launch(bench.program.kernel("add"), {kSize}, read(in), read_write(out));
    rt.copy(out, pinned);
    verdicts.push_back(
        rt.host("check", read(frame % 3 == 0 ? pinned : out), [=](std::span<const int> data) {
          return std::ranges::equal(data, counting(kSize, frame + 1));
        }));
  }
  for (const auto& verdict : verdicts) EXPECT_TRUE(verdict.get());
}

TEST_P(Transfers, FillTakesAnyElementType) {
  using Rgb = std::array<short, 3>;
  Runtime rt;
  for (const auto& buffer : {rt.buffer<Rgb>("device", 5), rt.pinned<Rgb>("pinned", 5)}) {
    rt.fill(buffer, {4, 4, 4});
    rt.fill(buffer.slice(1, 3), {1, 2, 3});
    EXPECT_EQ(rt.download(buffer).get(),
              (std::vector<Rgb>{{4, 4, 4}, {1, 2, 3}, {1, 2, 3}, {1, 2, 3}, {4, 4, 4}}));
  }
}

TEST_P(Transfers, CopiesMayOverlapAndMayBeRectangles) {
  Runtime rt;
  const auto make = [&](bool is_pinned) {
    return is_pinned ? rt.pinned<int>("pinned", 9) : rt.buffer<int>("device", 9);
  };
  for (const int places : {0, 1, 2, 3}) {
    const auto a = make(places / 2 != 0), b = make(places % 2 != 0);
    rt.upload(a, counting(9));
    rt.copy(a, Rect{4, 2, 2, 3}, b, Rect{1, 2, 2, 5});
    EXPECT_EQ(rt.download(b).get(), (Ints{0, 4, 5, 0, 0, 0, 7, 8, 0}));
    rt.copy(a.slice(0, 6), a.slice(2, 6));
    rt.copy(a, Rect{0, 1, 3, 3}, a, Rect{1, 1, 3, 2});
    EXPECT_EQ(rt.download(a).get(), (Ints{0, 0, 0, 1, 2, 4, 4, 5, 8}));
    EXPECT_THAT(error_of([&] { rt.copy(a, b.slice(0, 2)); }), mentions("copy", "equal sizes"));
  }
}

TEST_P(Transfers, ARectanglesLastRowNeedNotFillItsPitch) {
  Runtime rt;
  const auto a = rt.buffer<int>("a", 64), b = rt.buffer<int>("b", 4);
  rt.upload(a, counting(64));
  rt.copy(a, Rect{1, 2, 2, 61}, b, Rect{0, 2, 2, 2});
  EXPECT_EQ(rt.download(b).get(), (Ints{1, 2, 62, 63}));
}

TEST(Pinned, IsNoKernelArgument) {
  Bench bench;
  EXPECT_THAT(error_of([&] { bench.set(bench.rt.pinned<int>("frame", 4), 1); }),
              mentions("set", "argument 1", "\"frame\"", "copy it"));
}

TEST_P(Overlap, AnOverwriteDoesNotWaitForReadersUpToTheBound) {
  const auto a = ints("a");
  std::vector<Buffer<int>> sums;
  for (int version = 1; version <= 4; ++version) {
    if (version % 2 == 0) {
      rt.upload(a, all(version));
    } else {
      launch("set", overwrite(a), version);
    }
    const auto written = rt.download(a);
    EXPECT_TRUE(version <= 3 ? becomes_ready(written) : stays_pending(written)) << version;
    launch("gated_add", read(a), read_write(sums.emplace_back(ints("sum"))));
  }
  open_gate();
  for (int version = 1; version <= 4; ++version) EXPECT_EQ(get(sums[version - 1]), all(version));
}

TEST_P(Overlap, SlicesAndExportedBuffersAreNotRenamed) {
  const auto sliced = rt.buffer<int>("sliced", 8), exported = ints("exported");
  cl_mem memory = rt.export_memory(exported);
  for (const auto& buffer : {sliced.slice(0, 4), exported}) {
    launch("gated_add", read(buffer), read_write(ints("sum")));
    rt.fill(buffer, 1);
    EXPECT_TRUE(stays_pending(rt.download(buffer)));
  }
  EXPECT_EQ(rt.export_memory(exported), memory);
}

}  // namespace
}  // namespace clweave::test
