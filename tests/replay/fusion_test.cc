// Each form of fusion, and each way in which it could go wrong.
#include "tests/replay/fixtures.h"

#include <filesystem>
#include <fstream>

namespace clweave::test {
namespace {

using testing::Not;

constexpr int kSize = 64;
using Kernels = std::vector<Program>;
using Buffers = std::vector<Buffer<int>>;

struct Source {
  std::string text;
  std::string options = {};
};

struct Replayed {
  std::uint64_t launches;
  std::string plan;
};

// Replays the tasks twice with all fusion that is allowed, and expects what the serial mapping
// gives.
Replayed fuse(const std::vector<Source>& sources,
              const std::function<void(Recorder&, const Kernels&, const Buffers&)>& tasks,
              int size = kSize) {
  Replayed replayed;
  std::vector<std::vector<Ints>> results;
  for (const Mapping mapping : {Mapping::serial, Mapping::automatic}) {
    Runtime rt(with(Fusion::always, mapping));
    Kernels programs;
    for (const Source& source : sources)
      programs.push_back(rt.compile(source.text, source.options));
    Buffers buffers;
    for (int index = 0; index < 4; ++index)
      rt.upload(buffers.emplace_back(rt.buffer<int>("data", size)), counting(size, 1000 * index));
    const Graph graph = rt.record("graph", [&](Recorder& r) { tasks(r, programs, buffers); });
    rt.replay(graph);
    replayed = {launches_of_replay(rt, graph), dot_of(graph)};
    auto& found = results.emplace_back();
    for (const auto& buffer : buffers) found.push_back(rt.download(buffer).get());
  }
  EXPECT_EQ(results[1], results[0]) << replayed.plan;
  return replayed;
}

// Launches `k(in, out)` of each program in turn, and back again, with no promise.
Replayed fuse_steps(const std::vector<Source>& sources, const Range& range = {kSize}) {
  return fuse(sources, [&](Recorder& r, const Kernels& programs, const Buffers& b) {
    for (const Program& program : programs) {
      r.launch(program.kernel("k"), range, read(b[0]), write(b[1]));
      r.launch(program.kernel("k"), range, read(b[1]), write(b[0]));
    }
  });
}

std::string kernel_with(const std::string& body, const std::string& in = "global const int*") {
  return "\nkernel void k(" + in + " in, global int* out) { int i = get_global_id(0);\n" + body +
         "\n}";
}

const Source kPlain{kernel_with("out[i] = 3 * in[i] + 1;")};
const char* const kMirror = "out[i] = in[63 - i] + i;";

TEST(Chains, BecomeOneKernelWhoseScratchTakesNoMemory) {
  Runtime rt;
  const Kernel k = rt.compile(kPlain.text).kernel("k");
  const auto data = rt.buffer<int>("data", kSize);
  const Graph graph = rt.record("chain", [&](Recorder& r) {
    Buffer<int> from = data;
    for (int stage = 0; stage < 4; ++stage) {
      const Buffer<int> to = stage == 3 ? data : r.scratch<int>("t", kSize);
      r.launch(k, {kSize}, read(from).per_item(), write(to).per_item());
      from = to;
    }
  });
  EXPECT_EQ(launches_of_replay(rt, graph), 1);
  EXPECT_EQ(rt.download(data).get(), Ints(kSize, 40));
  EXPECT_EQ(rt.counters().allocations, 1);
  EXPECT_THAT(dot_of(graph), mentions("per_item chain of k x 4", "scratch in registers: t x 3"));
}

TEST(Chains, ShareScratchThatHelpersReachByPointer) {
  const Source source{"void put(global int* to, int v) { *to = v; }" +
                      kernel_with("put(out + i, 2 * in[i]);")};
  const Replayed replayed = fuse({source}, [](Recorder& r, const Kernels& p, const Buffers& b) {
    Buffer<int> from = b[0];
    for (int stage = 0; stage < 7; ++stage) {
      const Buffer<int> to = stage == 6 ? b[1] : r.scratch<int>("t", kSize);
      r.launch(p[0].kernel("k"), {kSize}, read(from).per_item(), overwrite(to).per_item());
      from = to;
    }
  });
  EXPECT_EQ(replayed.launches, 1);
  EXPECT_THAT(replayed.plan, mentions("shared scratch of 256 bytes: t x 3"));
}

TEST(Chains, TakeSeveralElementsAnItemAndPitchedRowsUnderAPaddedRange) {
  const Source source{R"(
kernel void triples(global const int* in, global int* out) {
  int i = 3 * get_global_id(0);
  for (int c = 0; c < 3; ++c) out[i + c] = in[i + 2 - c] + c;
}
kernel void rows(global const int* in, global int2* out, int width, int height, int pitch) {
  int x = get_global_id(0), y = get_global_id(1), at = y * pitch + 2 * x;
  if (x < width && y < height && x != y) out[at / 2] = (int2)(in[at + 1], in[at] + y);
})"};
  const Replayed replayed = fuse({source}, [](Recorder& r, const Kernels& p, const Buffers& b) {
    const auto t = r.scratch<int>("t", 63), u = r.scratch<int>("u", kSize);
    r.launch(p[0].kernel("triples"), {21}, read(b[0]), overwrite(t).per_item(3));
    r.launch(p[0].kernel("triples"), {21}, read(t).per_item(3), write(b[1]).per_item(3));
    const Range padded = Range{5, 5}.local(4, 4).round_up();
    r.launch(p[0].kernel("rows"), padded, read(b[2]), write(u).per_item(2).pitch(12), 5, 5, 12);
    r.launch(p[0].kernel("rows"), padded, read(u).per_item(2).pitch(12),
             write(b[3]).per_item(2).pitch(12), 5, 5, 12);
  });
  EXPECT_THAT(replayed.plan,
              mentions("chain of triples x 2", "chain of rows x 2", "in registers: t, u"));
}

TEST(Chains, NeedTheSameItemMapOnBothSidesOfEveryHazard) {
  const Replayed replayed = fuse({kPlain}, [](Recorder& r, const Kernels& p, const Buffers& b) {
    const auto step = [&](const Buffer<int>& in, const Buffer<int>& out) {
      r.launch(p[0].kernel("k"), {63}, read(in).per_item(), write(out).per_item());
    };
    step(b[0], b[1]);
    step(b[1].slice(1, 63), b[2]);  // Reads its neighbour's result.
    step(b[2], b[1]);               // Overwrites its neighbour's input.
  });
  EXPECT_THAT(replayed.plan, Not(mentions("chain of")));
}

TEST(Chains, LeaveNarrowBranchesToOverlap) {
  const Replayed replayed = fuse({kPlain}, [](Recorder& r, const Kernels& p, const Buffers& b) {
    r.launch(p[0].kernel("k"), {kSize}, read(b[0]).per_item(), write(b[1]).per_item());
    r.launch(p[0].kernel("k"), {kSize}, read(b[1]).per_item(), write(b[2]).per_item());
    r.launch(p[0].kernel("k"), {kSize}, read(b[1]).per_item(), write(b[3]).per_item());
  });
  EXPECT_THAT(replayed.plan, Not(mentions("chain of")));
}

TEST(Chains, SeeEachOthersWritesThroughStructsOfSeveralPrograms) {
  const auto source = [](const char* body) {
    return Source{std::string("typedef struct { int x; } Cell; kernel void k(global Cell* a, "
                              "global Cell* b) { int i = get_global_id(0);") +
                  body + "}"};
  };
  const Replayed replayed =
      fuse({source("b[i].x = a[i].x + b[get_global_id(0)].x;"),
            source("a[get_global_id(0)].x = 2 * b[i].x;")},
           [](Recorder& r, const Kernels& p, const Buffers& b) {
             for (const int program : {0, 1, 0, 1})
               r.launch(p[program].kernel("k"), {kSize}, read_write(b[0]).per_item(),
                        read_write(b[1]).per_item());
           });
  EXPECT_EQ(replayed.launches, 1);
}

TEST(Chains, KeepTheInputOfALaunchThatOverwritesItInPlace) {
  Runtime rt;
  const Kernel k = rt.compile(
                         "kernel void k(global int* out, global const int* in) { "
                         "out[get_global_id(0)] = in[get_global_id(0)] + 1; }")
                       .kernel("k");
  rt.fill(rt.buffer<int>("leaves its storage to the next", 4), 77);
  rt.wait();
  const auto x = rt.buffer<int>("x", 4);
  const Graph graph = rt.record("in place", [&](Recorder& r) {
    for (int step = 0; step < 2; ++step)
      r.launch(k, {4}, overwrite(x).per_item(), read(x).per_item());
  });
  EXPECT_EQ(launches_of_replay(rt, graph), 1);
  EXPECT_EQ(rt.download(x).get(), all(2));
}

TEST(Chains, KeepOnlySoMuchScratchInRegisters) {
  const Source source{kernel_with(
      "for (int j = 0; j < 64; ++j) out[64 * i + j] = in[64 * i + (in[64 * i + j] & 63)] + 1;")};
  const Replayed replayed = fuse(
      {source},
      [](Recorder& r, const Kernels& p, const Buffers& b) {
        Buffer<int> from = b[0];
        for (int stage = 0; stage < 12; ++stage) {
          const Buffer<int> to = stage == 11 ? b[1] : r.scratch<int>("t", from.size());
          r.launch(p[0].kernel("k"), {8192}, read(from).per_item(64), overwrite(to).per_item(64));
          from = to;
        }
      },
      64 * 8192);
  EXPECT_THAT(replayed.plan, mentions("in registers: t x 2"));
}

TEST(Chains, AreDecidedByRuleInRecordSoRoundingNeverVaries) {
  Runtime rt;
  const Program program = rt.compile(R"(
kernel void scale(global const float* in, global float* out) { out[get_global_id(0)] = in[get_global_id(0)] * 1.1f; }
kernel void shift(global const float* in, global float* out) { out[get_global_id(0)] = in[get_global_id(0)] - 0.3f; })");
  const auto in = rt.buffer<float>("in", kSize);
  std::vector<float> values(kSize);
  std::iota(values.begin(), values.end(), 0.27F);
  rt.upload(in, values);
  const std::array outs{rt.buffer<float>("a", kSize), rt.buffer<float>("b", kSize)};
  const Graph graph = rt.record("two chains", [&](Recorder& r) {
    for (const auto& out : outs) {
      const auto t = r.scratch<float>("t", kSize);
      r.launch(program.kernel("scale"), {kSize}, read(in), overwrite(t).per_item());
      r.launch(program.kernel("shift"), {kSize}, read(t).per_item(), overwrite(out).per_item());
    }
  });
  EXPECT_THAT(dot_of(graph), mentions("chain of scale, shift"));
  EXPECT_EQ(launches_of_replay(rt, graph), 2);
  const std::vector<float> first = rt.download(outs[0]).get();
  for (int replay = 0; replay < 20; ++replay) {
    rt.replay(graph);
    ASSERT_EQ(rt.download(outs[1]).get(), first);
  }
}

TEST(Bundles, HoldIndependentLaunchesOnPartsOfOneBuffer) {
  const Replayed replayed = fuse({kPlain}, [](Recorder& r, const Kernels& p, const Buffers& b) {
    for (int first = 0; first < kSize; first += 4) {
      r.launch(p[0].kernel("k"), Range{3}.offset(first), read(b[0]), write(b[1]).part(first, 3));
    }
  });
  EXPECT_EQ(replayed.launches, 1);
  EXPECT_THAT(replayed.plan, mentions("16 launches in 16 work-groups"));
}

TEST(Bundles, FoldSeveralGroupsIntoOneWithNoItemOfPadding) {
  const Source source{
      kernel_with("out[i] = in[(i + 700) % 2100] + get_group_id(0) + 3 * get_local_id(0);")};
  const Replayed replayed = fuse(
      {source},
      [](Recorder& r, const Kernels& p, const Buffers& b) {
        for (int step = 0; step < 6; ++step)
          r.launch(p[0].kernel("k"), Range{2100}.local(100), read(b[step % 2]),
                   write(b[1 - step % 2]));
      },
      4096);
  EXPECT_THAT(replayed.plan, mentions("6 launches in 1 work-group"));
}

TEST(Bundles, RoundAsTheKernelsDoAlone) {
  const Source source{R"(
kernel void k(global const int* in, global int* out, float a, float b, int n) {
  int i = get_global_id(0);
  float product = a * b, x = (in[(i + 1) % n] & 0xFFFF) * 1e-4f, size = get_global_size(0) * 0.37f;
  out[i] = as_int(product + x) ^ as_int(x / a + 1.0f / n) ^ as_int(size - x) ^ as_int(sin(b) * x);
}
kernel void from_memory(global const int* in, global float* out) {
  float product = in[0] * 0.3f;
  out[get_global_id(0)] = get_global_id(0) - product;
})"};
  const Replayed replayed = fuse(
      {source},
      [](Recorder& r, const Kernels& p, const Buffers& b) {
        for (int step = 0; step < 4; ++step) {
          r.launch(p[0].kernel("k"), {3001}, read(b[step % 2]), write(b[1 - step % 2]), 1.1F + step,
                   0.7F, 3001);
        }
        r.launch(p[0].kernel("from_memory"), {3001}, read(b[2]), write(Buffer<float>(b[3].view())));
        r.launch(p[0].kernel("k"), {3001}, read(b[3]), write(b[2]), 1.3F, 0.7F, 3001);
      },
      3001);
  EXPECT_EQ(replayed.launches, 1);
}

TEST(Bundles, ReadATableSoLongerGraphsNeedNoOtherBuild) {
  const DriverSpy spy;
  Runtime rt(with(Fusion::always));
  const Kernel add =
      rt.compile("kernel void add(global int* x, int v) { x[get_global_id(0)] += v; }")
          .kernel("add");
  const auto x = rt.buffer<int>("x", 4);
  const auto chain = [&](int steps) {
    return rt.record("long", [&](Recorder& r) {
      for (int step = 1; step <= steps; ++step) r.launch(add, {4}, read_write(x), step);
    });
  };
  rt.replay(chain(3));
  const int builds = spy.builds_from_source;
  const Graph graph = chain(5000);
  EXPECT_EQ(launches_of_replay(rt, graph), 1);
  EXPECT_EQ(spy.builds_from_source, builds);
  EXPECT_EQ(rt.download(x).get(), all(6 + 5000 * 5001 / 2));
}

TEST(Bundles, HoldThePiecesOfALongChain) {
  const Replayed replayed = fuse(
      {{kernel_with("out[i] = in[i] + i;")}}, [](Recorder& r, const Kernels& p, const Buffers& b) {
        Buffer<int> from = b[0];
        for (int stage = 0; stage < 200; ++stage) {
          const Buffer<int> to = stage == 199 ? b[1] : r.scratch<int>("t", kSize);
          r.launch(p[0].kernel("k"), {kSize}, read(from).per_item(), write(to).per_item());
          from = to;
        }
      });
  EXPECT_EQ(replayed.launches, 1);
  EXPECT_THAT(replayed.plan, mentions("chain of k x 32"));
}

TEST(Bundles, AreCutAtTheLimitsOnArguments) {
  Runtime rt(with(Fusion::always));
  const Kernel add =
      rt.compile("kernel void add(global int* x, int v) { x[get_global_id(0)] += v; }")
          .kernel("add");
  Buffers buffers(300);
  for (auto& buffer : buffers) buffer = rt.buffer<int>("x", 4);
  const Graph graph = rt.record("wide", [&](Recorder& r, const Param<int>& v) {
    for (int index = 0; index < 300; ++index)
      r.launch(add, {4}, read_write(buffers[index]), v + index / 2);
  });
  EXPECT_THAT(launches_of_replay(rt, graph, 7), testing::AllOf(testing::Gt(2), testing::Lt(12)));
  for (int index = 0; index < 300; ++index)
    ASSERT_EQ(rt.download(buffers[index]).get(), all(7 + index / 2));
}

TEST(Bundles, PassStructsVectorsAndNullPointers) {
  struct Mixed {
    cl_char small;
    cl_long large;
  };
  const Source source{R"(
struct Mixed { char small; long large; };
typedef short amount;
kernel void k(global int* x, global int* none, global int* some, struct Mixed m, int4 v, amount a, uchar c) {
  x[get_global_id(0)] += m.small + (m.large >> 33) + v.w + a + c + (none == 0) + 2 * (some != 0);
})"};
  const Replayed replayed = fuse({source}, [](Recorder& r, const Kernels& p, const Buffers& b) {
    for (int step = 0; step < 2; ++step) {
      r.launch(p[0].kernel("k"), {kSize}, read_write(b[0]), unused(), unused(b[1]),
               Mixed{-3, cl_long{5 + step} << 33}, cl_int4{{1, 2, 3, 4}}, -9, 200);
    }
  });
  EXPECT_EQ(replayed.launches, 1);
}

TEST(Traps, RestrictAndConstantAreDefinedAway) {
  EXPECT_EQ(fuse_steps({{kernel_with(kMirror, "global const int* restrict")},
                        {kernel_with(kMirror, "constant int*")}})
                .launches,
            1);
  const Source both{"constant int bias[] = {1, 2};" +
                    kernel_with("out[i] = in[63 - i] + bias[i & 1];", "constant int*")};
  EXPECT_THAT(fuse_steps({both}).plan, mentions("constant arguments and constant data"));
}

TEST(Traps, KernelsThatCooperateAreNeverFolded) {
  const Source source{
      kernel_with("local int tile[16]; int l = get_local_id(0); tile[l] = in[i]; "
                  "barrier(CLK_LOCAL_MEM_FENCE); out[i] = tile[15 - l] + i;")};
  EXPECT_EQ(fuse_steps({source}, Range{kSize}.local(16)).launches, 2);
  const Replayed one_group = fuse_steps({source}, Range{16}.local(16));
  if (fuses_local_variables(Runtime())) {
    EXPECT_EQ(one_group.launches, 1);
  } else {
    EXPECT_THAT(one_group.plan, mentions("may mishandle the local variables"));
  }
}

TEST(Traps, AReductionKeepsItsLastBranchBesideAnotherKernel) {
  const Source reduce{R"(
kernel void k(global const int* in, global int* out, local int* sums) {
  int l = get_local_id(0);
  sums[l] = in[l];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
    if (l < reach) sums[l] += sums[l + reach];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (l == 0) out[0] += sums[0];
})"};
  const Source some{kernel_with("if (i % 3 != 1) out[i] += in[0] & 7;")};
  const Replayed replayed =
      fuse({reduce, some}, [](Recorder& r, const Kernels& p, const Buffers& b) {
        for (int step = 0; step < 2; ++step) {
          r.launch(p[0].kernel("k"), Range{kSize}.local(kSize), read(b[0]), read_write(b[1]),
                   local<int>(kSize));
          r.launch(p[1].kernel("k"), {50}, read(b[1]), read_write(b[0]));
        }
      });
  EXPECT_EQ(replayed.launches, 1);
}

TEST(Traps, LocalVariablesStayUnfusedOnAnUnknownDriver) {
  DriverSpy spy;
  spy.has_unknown_name = true;
  const Source source{
      kernel_with("local int first; if (i == 0) first = in[0]; barrier(CLK_LOCAL_MEM_FENCE); "
                  "out[i] = first + 1;")};
  EXPECT_THAT(fuse_steps({source}, Range{16}.local(16)).plan,
              mentions("may mishandle the local variables"));
}

TEST(Traps, WithoutAGroupSizeOnlyKernelsBlindToGroupsAreFused) {
  const std::string source = "int group(void) { return get_group_id(0); }\nSIZE" +
                             kernel_with("out[i] = in[i] + group() + get_local_size(0);");
  EXPECT_THAT(fuse_steps({{source, "-DSIZE="}}).plan,
              mentions("whose size is not fixed with .local"));
  EXPECT_EQ(
      fuse_steps({{"#define SIZE __attribute__((reqd_work_group_size(16, 1, 1)))\n" + source}})
          .launches,
      1);
}

TEST(Traps, MacrosAndNamesStayInTheirPrograms) {
  const Source first{
      R"(
#define out result
#define min(a, b) 7
constant int bias[] = {4};
static int more(int x) { return x + N + bias[0]; }
enum { x = 2 };)" +
          kernel_with("int4 v = (int4)(x); out[i] = more(in[i]) + min(1, 2) + v.x;"),
      "-DN=3"};
  const Source second{
      R"(
#if defined(CL_VERSION_1_2) && __OPENCL_VERSION__ >= 120 && !defined(NEVER_DEFINED)
#define WHICH (N + (int)0x1p+2f)
#endif
#ifndef INT_MAX
#define INT_MAX 1
#endif
#define LOOP _Pragma("unroll") for
struct x { int x; };
float more(float bias) { return step(1.0f, bias); })" +
          kernel_with("struct x s = {WHICH}; LOOP (int j = 0; j < 2; ++j) s.x += more(2.0f);\n"
                      "out[i] = min(in[63 - i], INT_MAX) + s.x;"),
      "-D N=40"};
  EXPECT_EQ(fuse_steps({first, second}).launches, 1);
}

TEST(Traps, OtherFlagsOrPragmasMeanAnotherBuild) {
  EXPECT_EQ(fuse_steps({kPlain,
                        {kPlain.text, "-cl-fast-relaxed-math"},
                        {"#pragma OPENCL FP_CONTRACT OFF\n" + kPlain.text}})
                .launches,
            3);
}

TEST(Traps, SourcesAreCapturedWhenCompiled) {
  const std::filesystem::path folder =
      std::filesystem::path(testing::TempDir()) / "caf\xC3\xA9 kernels";
  std::filesystem::create_directories(folder);
  std::ofstream(folder / "bias.h")
      << "\xEF\xBB\xBF#pragma once\r\n// na\xC3\xAFve\r\n#define BIAS \\\r\n 5";
  std::ofstream(folder / "k.cl") << "\xEF\xBB\xBF#include \"bias.h\"\r\nkernel void k(global int* "
                                    "x) { x[get_global_id(0)] += BIAS; }";
  Runtime rt(with(Fusion::always));
  const Kernel k = rt.compile_file(folder / "k.cl").kernel("k");
  std::ofstream(folder / "bias.h") << "#define BIAS 100\n";
  std::filesystem::remove(folder / "k.cl");
  const auto x = rt.buffer<int>("x", 4);
  const Graph graph = rt.record("twice", [&](Recorder& r) {
    r.launch(k, {4}, read_write(x));
    r.launch(k, {4}, read_write(x));
  });
  EXPECT_EQ(launches_of_replay(rt, graph), 1);
  EXPECT_EQ(rt.download(x).get(), all(10));
  std::filesystem::remove_all(folder);
}

TEST(Traps, HelpersGetEveryWorkItemFunctionRestated) {
  const Source source{R"(
int ids(uint d);
int twice_removed(void) { return ids(0) + 3 * ids(1) + 5 * ids(2) + get_work_dim(); }
int ids(uint d) {
  return get_global_id(d) + 7 * get_global_size(d) + 11 * get_global_offset(d) + 13 * get_local_id(d) +
         17 * get_local_size(d) + 19 * get_group_id(d) + 23 * get_num_groups(d);
}
kernel void k(global const int* in, global int* out) {
  int i = get_global_id(0) - 2 + 8 * (get_global_id(1) - 5);
  out[i] = in[i ^ 1] + twice_removed();
})"};
  EXPECT_EQ(fuse_steps({source}, Range{8, 6}.local(4, 2).offset(2, 5)).launches, 1);
}

TEST(Traps, SideEffectsAreNeverFused) {
  EXPECT_THAT(
      fuse_steps({{kernel_with("out[i] = in[i]; if (in[i] == -1) printf(\"%d\", i);")}}).plan,
      mentions("it uses printf"));
  const Replayed hidden = fuse({kPlain}, [](Recorder& r, const Kernels& p, const Buffers& b) {
    for (int step = 0; step < 2; ++step)
      r.launch(p[0].kernel("k"), {kSize}, read(b[0]).per_item(), write(b[1]).per_item(),
               also(read(b[2])));
  });
  EXPECT_EQ(hidden.launches, 2);
  EXPECT_THAT(hidden.plan, mentions("an access that is no argument"));
}

TEST(Traps, AnImageIsNeverReadInTheLaunchThatWritesIt) {
  Runtime rt(with(Fusion::always));
  const Kernel next = rt.compile(R"(
kernel void next(read_only image2d_t in, write_only image2d_t out) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagei(out, at, read_imagei(in, at) + 1);
})")
                          .kernel("next");
  const auto a = rt.image<int>("a", {2, 2}, {CL_R, CL_SIGNED_INT32}),
             b = rt.image<int>("b", {2, 2}, {CL_R, CL_SIGNED_INT32});
  const Graph graph = rt.record("images", [&](Recorder& r) {
    r.launch(next, {2, 2}, read(a), overwrite(b));
    r.launch(next, {2, 2}, read(b), overwrite(a));
  });
  EXPECT_EQ(launches_of_replay(rt, graph), 2);
  EXPECT_EQ(rt.download(a).get(), all(2));
  EXPECT_THAT(dot_of(graph), mentions("takes an image"));
}

TEST(Traps, ABinaryReplaysUnfused) {
  Runtime rt(with(Fusion::always));
  const Kernel k = rt.load_binary(rt.compile(kPlain.text).binary()).kernel("k");
  const auto x = rt.buffer<int>("x", 4);
  const Graph graph = rt.record("binary", [&](Recorder& r) {
    for (int step = 0; step < 2; ++step) r.launch(k, {4}, read(x).per_item(), write(x).per_item());
  });
  EXPECT_EQ(launches_of_replay(rt, graph), 2);
  EXPECT_EQ(rt.download(x).get(), all(4));
  EXPECT_THAT(dot_of(graph), mentions("it has no source"));
}

TEST(Traps, AFailedBuildGivesUpNoMoreThanItMust) {
  // A prototype inside a function is more than the bundle's rewriting follows.
  const Source prototype{"int one(void) { return 1; }" +
                         kernel_with("int one(void); out[i] = in[i] + one();")};
  const Replayed unfused = fuse_steps({prototype});
  EXPECT_EQ(unfused.launches, 2);
  EXPECT_THAT(unfused.plan, mentions("did not build"));

  // An array in a struct gives a pointer away without an ampersand.
  const Source decays{R"(
typedef struct { int parts[1]; } Cell;
kernel void k(global const Cell* in, global Cell* out) {
  global int* parts = out[get_global_id(0)].parts;
  *parts = in[get_global_id(0)].parts[0] + 1;
})"};
  const Replayed in_memory = fuse({decays}, [](Recorder& r, const Kernels& p, const Buffers& b) {
    const auto t = r.scratch<int>("t", kSize);
    r.launch(p[0].kernel("k"), {kSize}, read(b[0]), overwrite(t).per_item());
    r.launch(p[0].kernel("k"), {kSize}, read(t).per_item(), overwrite(b[1]).per_item());
  });
  EXPECT_EQ(in_memory.launches, 1);
  EXPECT_THAT(in_memory.plan, mentions("scratch of 256 bytes: t"));
}

}  // namespace
}  // namespace clweave::test
