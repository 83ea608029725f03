#include "tests/support/fixtures.h"

namespace clweave::test {
namespace {

constexpr std::size_t kAligned = 1024;  // Elements, on any device.

using Slices = EachMapping;
INSTANTIATE_TEST_SUITE_P(Mappings, Slices, every_mapping(), mapping_name);

TEST_P(Slices, StartAtAnyElementWithOrWithoutSource) {
  for (const Program& from : {program, rt.load_binary(program.binary())}) {
    const auto a = rt.buffer<int>("a", 12);
    rt.launch(from.kernel("set"), {3}, overwrite(a.slice(1, 3)), 5);
    rt.launch(from.kernel("set"), {1}, write(a.slice(2, 9).slice(1, 4)), 6);
    rt.launch(from.kernel("add"), {3}, read(a.slice(1, 3)), read_write(a.slice(7, 3)));
    rt.launch(from.kernel("add"), {2}, read(a.slice(7, 2)), read_write(a.slice(7, 2)));
    EXPECT_EQ(get(a), (Ints{0, 5, 5, 6, 0, 0, 0, 10, 10, 6, 0, 0}));
  }
}

TEST_P(Slices, OverlappingArgumentsAliasAsTheyWouldInC) {
  const Program scan = rt.compile(R"(
    kernel void scan(global int* in, global int* out, int n) { for (int i = 0; i < n; ++i) out[i] += in[i]; })");
  const auto a = rt.buffer<int>("a", 5);
  rt.fill(a, 1);
  rt.launch(scan.kernel("scan"), {1}, read(a), read_write(a.slice(1, 4)), 4);
  EXPECT_EQ(get(a), (Ints{1, 2, 3, 4, 5}));
  const Kernel without_source = rt.load_binary(scan.binary()).kernel("scan");
  EXPECT_THAT(
      error_of([&] { rt.launch(without_source, {1}, read(a), read_write(a.slice(1, 4)), 4); }),
      mentions("scan", "overlapping slices", "\"a\""));
}

TEST_P(Slices, ACopyNeverHidesAnotherArgumentsRows) {
  const Kernel add = rt.load_binary(program.binary()).kernel("add");
  const auto a = rt.buffer<int>("a", 200);
  EXPECT_THAT(
      error_of([&] {
        rt.launch(add, {1}, read(a).part(Rect{0, 4, 2, 100}), write(a.slice(65, 64)).part(0, 1));
      }),
      mentions("overlapping slices"));
}

TEST_P(Slices, WorkWithEveryKindOfParameter) {
  const Program all_kinds = rt.compile(R"(
    typedef struct { int bias; } Settings;
    __attribute__((reqd_work_group_size(2, 1, 1)))
    kernel void flip(global int* data, constant int* scale, local int* given, Settings settings, global int* no) {
      local int own[2];
      size_t l = get_local_id(0);
      own[l] = given[l] = data[get_global_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      data[get_global_id(0)] = (own[1 - l] + given[1 - l]) * *scale + settings.bias;
    }
    kernel void sum4(global const int4* in, global int* out) { *out = in->x + in->y + in->z + in->w; })");
  struct Settings {
    int bias;
  };
  const auto a = rt.buffer<int>("a", 6), scales = ints("scales");
  rt.upload(a, counting(6));
  rt.upload(scales, counting(4));
  rt.launch(all_kinds.kernel("flip"), {2}, read_write(a.slice(1, 2)), read(scales.slice(3, 1)),
            local<int>(2), Settings{100}, unused());
  rt.launch(all_kinds.kernel("sum4"), {1}, read(a.slice(1, 4)), write(a.slice(5, 1)));
  EXPECT_EQ(get(a), (Ints{0, 112, 106, 3, 4, 225}));
}

TEST_P(Slices, TheLaterOfTwoOverlappingWritesWins) {
  const auto a = rt.buffer<int>("a", 6);
  launch("gated_set", write(a.slice(0, 4)), 1);
  launch("set", write(a.slice(2, 4)), 2);
  const auto result = rt.download(a);
  open_gate();
  EXPECT_EQ(result.get(), (Ints{1, 1, 2, 2, 2, 2}));
}

TEST_P(Slices, PartsAreDeclaredOnABufferThatTheKernelGetsWhole) {
  const Kernel tile = rt.compile(R"(
    kernel void tile(global int* data, int pitch, int value) { data[get_global_id(1) * pitch + get_global_id(0)] = value; })")
                          .kernel("tile");
  const auto a = rt.buffer<int>("a", 12);
  rt.launch(tile, Range{2, 2}.offset(1, 1), overwrite(a).part(Rect{5, 2, 2, 4}), 4, 7);
  rt.launch(tile, Range{1, 3}.offset(3, 0), write(a).part(Rect{3, 1, 3, 4}), 4, 8);
  rt.launch(tile, Range{1, 1}.offset(1, 0), write(a.slice(3, 9)).part(1, 1), 4, 9);
  EXPECT_EQ(get(a), (Ints{0, 0, 0, 8, 9, 7, 7, 8, 0, 7, 7, 8}));
  EXPECT_THAT(dot_of(rt), testing::ContainsRegex("1 -> 2\\[[^;]*a: storage"));
}

TEST_P(Slices, BoundsAreChecked) {
  const auto a = ints("a");
  EXPECT_THAT(error_of([&] { (void)a.slice(2, 3); }), mentions("slice", "4 elements", "\"a\""));
  EXPECT_THAT(error_of([&] { (void)a.slice(1, -1); }), mentions("slice"));
  EXPECT_THAT(error_of([&] {
                launch("set", write(a).part(Rect{1, 2, 2, 2}), 1);
              }),
              mentions("set", "argument 1", "4 elements"));
  EXPECT_THAT(error_of([&] {
                launch("set", write(a).part(Rect{0, 2, 2, 1}), 1);
              }),
              mentions("pitch"));
  EXPECT_EQ(get(a.slice(4, 0)), Ints());
}

TEST_P(Slices, AnAccessNeedNotBeAnArgument) {
  const auto hidden = ints("hidden"), out = ints("out");
  const Token token = rt.token("token");
  launch("gated_set", write(out), 1, also(read(hidden)), also(write(token)));
  rt.fill(hidden, 2);
  const auto after_buffer = rt.download(hidden);
  const auto after_token = rt.host("after", read(token), [] {});
  EXPECT_TRUE(stays_pending(after_buffer));
  EXPECT_FALSE(after_token.ready());
  open_gate();
  EXPECT_EQ(after_buffer.get(), all(2));
  EXPECT_THAT(error_of([&] { launch("set", also(read(hidden)), 1); }),
              mentions("after the arguments"));
}

TEST_P(Overlap, AlignedSlicesRunTogetherAndUnalignedNeighboursDoNot) {
  const auto a = rt.buffer<int>("a", 2 * kAligned);
  launch("set", write(a.slice(5, 4)), 0);  // Builds the kernels that take offsets.
  rt.wait();
  launch("gated_set", write(a.slice(0, 4)), 1);
  launch("set", write(a.slice(kAligned, 4)), 2);
  launch("set", write(a.slice(5, 4)), 3);
  EXPECT_TRUE(becomes_ready(rt.download(a.slice(kAligned, 4))));
  EXPECT_TRUE(stays_pending(rt.download(a.slice(5, 4))));
}

}  // namespace
}  // namespace clweave::test
