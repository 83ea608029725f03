// Each kind of wrong declaration, from source and from a binary.
#include <climits>

#include "tests/check/fixtures.h"
#include "tests/support/scoped_variable.h"

namespace clweave::test {
namespace {

// Builds are slow, so one kernel plays every part: item i writes i + to and reads i + from.
constexpr const char* kMove = R"(
kernel void k(global int* in, global int* out, int from, int to, int skip, int stray) {
  if (I != skip) out[(long)I + to] = in[(long)I + from] + 1000;
  if (I >= stray) in[I] = -1;
})";
constexpr int kNone = INT_MAX;

class AnyKernel : public Checked, public testing::WithParamInterface<bool> {
 protected:
  AnyKernel() {
    if (!GetParam()) warnings = mentions("only the writes of kernel k, as it has no source");
  }
  Kernel made_from(const std::string& source) {
    const Program program = rt.compile("#define I get_global_id(0)\n" + source);
    return (GetParam() ? program : rt.load_binary(program.binary())).kernel("k");
  }

  Kernel move = made_from(kMove);
  Buffer<int> a = ints("a"), b = ints("b");
};
INSTANTIATE_TEST_SUITE_P(, AnyKernel, testing::Bool(),
                         [](auto info) { return info.param ? "source" : "binary"; });

TEST_P(AnyKernel, WritesWhatItDeclaredRead) {
  rt.launch(move, {64}, read(a), write(b), 0, 0, kNone, 17);
  EXPECT_THAT(verdict(),
              mentions("k, argument 1", "wrote element 17 of buffer \"a\"", "declared read"));
}

TEST_P(AnyKernel, WritesOutsideItsBuffer) {
  rt.launch(move, {64}, read(a), write(b), 0, 3, kNone, kNone);
  EXPECT_THAT(verdict(),
              mentions("argument 2", "wrote element 64 of buffer \"b\"", "outside the 64"));
  rt.launch(move, {64}, read(a), write(b), 0, -2, kNone, kNone);
  EXPECT_THAT(verdict(), mentions("wrote element -2 of buffer \"b\""));
}

TEST_P(AnyKernel, WritesOutsideItsSliceAndLeavesTheNeighboursAlone) {
  rt.launch(move, {9}, read(a), write(b.slice(5, 8)), 0, 0, kNone, kNone);
  EXPECT_THAT(verdict(), mentions("wrote element 8 of the slice from element 5 of buffer \"b\"",
                                  "outside the 8 elements of the slice"));
  EXPECT_EQ(rt.download(b.slice(13, 4)).get(), counting(4, 13));
}

TEST_P(AnyKernel, WritesOutsideItsPart) {
  rt.launch(move, {8}, read(a), write(b).part(4, 7), 0, 4, kNone, kNone);
  EXPECT_THAT(verdict(), mentions("wrote element 11 of buffer \"b\"", "outside its declared part"));
  rt.launch(move, {12}, read(a), write(b).part({2, 4, 3, 8}), 0, 2, kNone, kNone);
  EXPECT_THAT(verdict(), mentions("wrote element 6 of", "outside its declared part"));
}

TEST_P(AnyKernel, LeavesPartOfAnOverwriteUnwritten) {
  rt.launch(move, {64}, read(a), overwrite(b), 0, 0, kNone, kNone);
  EXPECT_EQ(verdict(), kClean);
  rt.launch(move, {64}, read(a), overwrite(b), 0, 0, 41, kNone);
  EXPECT_THAT(verdict(), mentions("argument 2", "left element 41 of buffer \"b\" unwritten"));
  rt.launch(move, {4}, read(a), overwrite(b).part({2, 4, 3, 8}), 0, 2, kNone, kNone);
  EXPECT_THAT(verdict(), mentions("left element 10 of"));
}

TEST_P(AnyKernel, LeavesAGapInOneOfTwoPartsOfABuffer) {
  const Kernel two =
      made_from("kernel void k(global int* low, global int* high) { low[I] = high[I + 4] = 1; }");
  rt.launch(two, {4}, overwrite(b).part(0, 4), overwrite(b).part(4, 5));
  EXPECT_THAT(verdict(), mentions("argument 2", "left element 8"));
}

TEST_P(AnyKernel, WritesAnUnusedArgument) {
  rt.launch(move, {4}, read(a), unused(b), 0, 7, kNone, kNone);
  EXPECT_THAT(verdict(),
              mentions("argument 2", "wrote element 7 of buffer \"b\"", "declared unused"));
  EXPECT_EQ(rt.download(b).get(), counting(64));
}

TEST_P(AnyKernel, AFaultSpoilsTheOutputsAndNothingElse) {
  const auto c = ints("c");
  rt.launch(move, {64}, read(a), write(b), 0, 1, kNone, kNone);
  rt.launch(move, {64}, read(a), overwrite(c), 0, 0, kNone, kNone);
  EXPECT_THAT(error_of([&] { rt.download(b).get(); }), mentions("wrote element 64"));
  EXPECT_EQ(rt.download(c).get(), counting(64, 1000));
  EXPECT_NE(verdict(), kClean);
  EXPECT_EQ(verdict(), kClean);
  EXPECT_EQ(rt.counters().launches, 2);
}

TEST_P(AnyKernel, HonestLaunchesGiveTheirResults) {
  rt.launch(move, {8}, read(a.slice(3, 8)), overwrite(b.slice(1, 8)), 0, 0, kNone, kNone);
  rt.launch(move, {8}, read(b).part(1, 8), write(b).part(20, 8), 1, 20, kNone, kNone);
  rt.launch(move, {64}, read(a), overwrite(a), 0, 0, kNone, kNone);
  rt.launch(move, {1}, unused(a), unused(), 0, 0, 0, kNone);
  EXPECT_EQ(verdict(), kClean);
  EXPECT_EQ(rt.download(b.slice(19, 3)).get(), (Ints{19, 2003, 2004}));
  EXPECT_EQ(rt.download(a).get(), counting(64, 1000));
}

TEST_P(AnyKernel, BytesInAnyOrderCoverAnOverwrite) {
  const Kernel compact = made_from(
      "kernel void k(global uchar* out, global uint* next) { out[atomic_inc(next)] = I * 7; }");
  const auto out = rt.buffer<std::uint8_t>("out", 1 << 16);
  const auto next = rt.buffer<unsigned>("next", 1);
  rt.launch(compact, {out.size()}, overwrite(out), read_write(next));
  EXPECT_EQ(verdict(), kClean);
  EXPECT_EQ(rt.download(next).get()[0], out.size());
}

class Source : public Checked {
 protected:
  Kernel move = kernel(kMove);
  Buffer<int> a = ints("a"), b = ints("b");
};

TEST_F(Source, AWriteIsSeenHoweverFarAndWhateverItsValue) {
  rt.launch(move, {1}, read(a), write(b), 0, 1 << 30, kNone, kNone);
  EXPECT_THAT(verdict(), mentions("wrote element 1073741824 of buffer \"b\""));
  rt.fill(a, -1);
  rt.launch(move, {64}, read(a), write(b), 0, 0, kNone, 60);
  EXPECT_THAT(verdict(), mentions("wrote element 60 of buffer \"a\""));
}

TEST_F(Source, ReadsAreCheckedToo) {
  rt.launch(move, {4}, unused(a), write(b), 0, 0, kNone, kNone);
  EXPECT_THAT(verdict(),
              mentions("argument 1 (global int* in): read element 0 of buffer \"a\"", "unused"));
  rt.launch(move, {4}, unused(), write(b), 5, 0, kNone, kNone);
  EXPECT_THAT(verdict(), mentions("read element 5 of a null pointer"));
  rt.launch(move, {4}, read(a).part(0, 3), write(b), 0, 0, kNone, kNone);
  EXPECT_THAT(verdict(), mentions("read element 3 of", "outside its declared part"));
  rt.launch(move, {64}, overwrite(a), write(b), 0, 0, kNone, 0);
  EXPECT_THAT(verdict(), mentions("read element 0 of buffer \"a\" before writing it"));
}

TEST_F(Source, PerItemHoldsForReadsAndWrites) {
  rt.launch(move, {63}, read(a).per_item(), write(b).per_item(), 0, 0, kNone, kNone);
  rt.launch(move, Range{8}.offset(5), read(a).per_item(), write(b).per_item(), -5, -5, kNone,
            kNone);
  EXPECT_EQ(verdict(), kClean);
  rt.launch(move, {63}, read(a).per_item(), write(b).per_item(), 1, 0, kNone, kNone);
  EXPECT_THAT(verdict(), mentions("argument 1", "read element 1 of buffer \"a\"", "per_item"));
  rt.launch(move, {63}, read(a).per_item(), write(b).per_item(), 0, 1, kNone, kNone);
  EXPECT_THAT(verdict(), mentions("argument 2", "wrote element 1 of buffer \"b\"", "per_item"));
  rt.launch(move, Range{10}.local(8).round_up(), read(a), write(b).per_item(), 0, 0, kNone, kNone);
  EXPECT_THAT(verdict(), mentions("wrote element 10 of", "per_item"));
}

TEST_F(Source, AKernelSeesTheRangeThatItWasGiven) {
  const Kernel sizes =
      kernel("kernel void k(global int* out) { out[I] = get_global_size(0) * get_work_dim(); }");
  rt.launch(sizes, {4}, overwrite(a.slice(0, 4)));
  EXPECT_EQ(rt.download(a.slice(2, 3)).get(), (Ints{4, 4, 4}));
  rt.launch(sizes, {3, 1}, overwrite(a.slice(0, 3)));
  EXPECT_EQ(rt.download(a.slice(2, 2)).get(), (Ints{6, 4}));
}

TEST_F(Source, PerItemTakesCountsAndPitches) {
  const Kernel rows = kernel(R"(kernel void k(global int* out, int pitch) {
    vstore2((int2)(1, 2), I, out + get_global_id(1) * pitch); })");
  rt.launch(rows, {3, 4}, write(a).per_item(2).pitch(8), 8);
  rt.launch(rows, {4, 8}, overwrite(a).per_item(2), 8);
  EXPECT_EQ(verdict(), kClean);
  rt.launch(rows, {3, 4}, write(a).per_item(2), 8);
  EXPECT_THAT(verdict(), mentions("wrote element 8 of", "per_item"));
  rt.launch(rows, {3, 1}, write(a.slice(0, 5)), 8);
  EXPECT_THAT(verdict(), mentions("wrote element 5 of"));
}

TEST_F(Source, ARecordingIsCheckedLaunchByLaunch) {
  const Graph graph = rt.record("step", [&](Recorder& r, const Param<int>& from,
                                            const Slot<int>& into) {
    const auto between = r.scratch<int>("between", 64);
    r.launch(move, {64}, read(a).per_item(), overwrite(between).per_item(), 0, 0, kNone, kNone);
    r.launch(move, {63}, read(between).per_item(), write(into).per_item(), from, 0, kNone, kNone);
  });
  rt.replay(graph, 0, b);
  EXPECT_EQ(rt.download(b.slice(0, 63)).get(), counting(63, 2000));
  rt.replay(graph, 1, b);
  EXPECT_THAT(verdict(), mentions("read element 1 of buffer \"between\"", "per_item"));
}

TEST_F(Source, AnOverrunThroughAHelperIsItsOwnArguments) {
  const Kernel through = rt.compile(R"(
    void put(global int* to, constant int* from, int at) { global int* last = to + at - 1; last[1] = *from; }
    kernel void normalize(global int* distance, global int* next, constant int* table, int to, int from) {
      put(distance, table + from, to);
    })")
                             .kernel("normalize");
  rt.launch(through, {1}, write(a.slice(0, 32)), write(a.slice(32, 32)), read(b), 32, 0,
            also(read(b)));
  EXPECT_THAT(verdict(),
              mentions("normalize, argument 1 (global int* distance): wrote element 32"));
  rt.launch(through, {1}, write(a), unused(), read(b), 0, 1 << 28);
  EXPECT_THAT(verdict(), mentions("argument 3", "read element 268435456"));
}

TEST_F(Source, ASearchThatRunsOffTheEndEnds) {
  const Kernel search = kernel(
      "kernel void k(global int* in, global int* out) { int i = 0; while (in[i] < 99) ++i; *out = "
      "i; }");
  rt.launch(search, {1}, read(a), write(b));
  EXPECT_THAT(verdict(), mentions("read element 64 of buffer \"a\""));
}

TEST_F(Source, AnAdoptedKernelIsCheckedFromTheDriversText) {
  const std::string text = std::string("#define I get_global_id(0)\n") + kMove;
  const char* source = text.c_str();
  cl_program program = clCreateProgramWithSource(rt.context(), 1, &source, nullptr, nullptr);
  ASSERT_EQ(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), CL_SUCCESS);
  rt.launch(rt.adopt(program).kernel("k"), {4}, unused(a), write(b), 0, 0, kNone, kNone);
  clReleaseProgram(program);
  EXPECT_THAT(verdict(), mentions("read element 0"));
}

TEST_F(Checked, FaultsAreFoundThroughHelpersCastsAndAtomics) {
  const Kernel sly = kernel(R"(
    typedef struct { int key; int values[3]; } Entry;
    void add(volatile global int* to) {
      int old;
      do old = *to; while (atomic_cmpxchg(to, old, old + 1) != old);
    }
    kernel void k(global int* a, global int* b, constant int* table, int way) {
      global int* row = way % 2 ? b : a;
      if (way < 2) add(row + 5);
      if (way == 2) ((global Entry*)a)[1].values[1]++;
      if (way == 3) *((global char*)b + 4 * 70) = 0;
      if (way == 4) sincos(1.f, (global float*)&a[9]);
      if (way == 5) *row = table[64];
    })");
  const auto a = ints("a"), b = ints("b"), table = ints("table");
  const auto verdict_of = [&](int way) {
    rt.launch(sly, {1}, read(a), write(b), read(table), way);
    return verdict();
  };
  EXPECT_THAT(verdict_of(0), mentions("wrote element 5 of buffer \"a\""));
  EXPECT_EQ(verdict_of(1), kClean);
  EXPECT_THAT(verdict_of(2), mentions("wrote element 6 of buffer \"a\""));
  EXPECT_THAT(verdict_of(3), mentions("wrote element 70 of buffer \"b\""));
  EXPECT_THAT(verdict_of(4), mentions("wrote element 9 of buffer \"a\""));
  EXPECT_THAT(verdict_of(5), mentions("read element 64 of buffer \"table\""));
}

TEST_F(Checked, AnImageMustBeOverwrittenWhole) {
  const Kernel paint = kernel(R"(
    const sampler_t kNearest = CLK_FILTER_NEAREST;
    void put(write_only image2d_t to, float4 color) { write_imagef(to, (int2)(I, get_global_id(1)), color); }
    kernel void k(write_only image2d_t out, read_only image2d_t in) {
      put(out, 1 + read_imagef(in, kNearest, (int2)(0)));
    })");
  const auto black = rt.image<float>("black", {1, 1}, {CL_R, CL_FLOAT});
  const auto image = rt.image<float>("picture", {8, 4}, {CL_R, CL_FLOAT});
  rt.launch(paint, {8, 4}, overwrite(image), read(black));
  EXPECT_EQ(rt.download(image).get(), std::vector<float>(32, 1));
  rt.launch(paint, {7, 4}, overwrite(image), read(black));
  EXPECT_THAT(verdict(), mentions("left element 7 of buffer \"picture\""));
  rt.launch(paint, {9, 4}, write(image), read(black));
  EXPECT_THAT(verdict(), mentions("wrote a pixel outside image \"picture\""));
}

TEST(CheckMode, TheEnvironmentTurnsItOn) {
  {
    const ScopedVariable variable("CLWEAVE_CHECK", "1");
    Bench bench;
    bench.launch("set", read(bench.ints("a")), 1);
    EXPECT_THAT(error_of([&] { bench.rt.wait(); }), mentions("set, argument 1", "declared read"));
  }
  const ScopedVariable variable("CLWEAVE_CHECK", "perhaps");
  EXPECT_THAT(error_of([] { Runtime rt; }), mentions("CLWEAVE_CHECK", "perhaps", "1 or 0"));
}

}  // namespace
}  // namespace clweave::test
