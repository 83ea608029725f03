// Honest kernels, written in all the ways that the rewriting must get right.
#include "tests/check/fixtures.h"

namespace clweave::test {
namespace {

struct Style {
  const char* name;
  /// Of `k(in, out)`, which overwrites 64 integers in groups of 16.
  const char* source;
};

const std::vector<Style> kStyles{{"Pointers", R"(
#define AT(p, i) ((p)[(i)])
typedef global int* Out;
enum { kTwo = 2 };
constant int kTable[] = {1, 2, 3, 4};
int sum(global const int* first, global const int* end) {
  int total = 0;
  while (first != end) total += *first++;
  return total;
}
int one(void);
void put(Out out, int value) { *out = value; }
kernel void k(global const int* const restrict in, global int out[]) {
  int x = I, *p = &x, own[4] = {[1] = in[1], 2}, rows[2][2] = {{1, 2}, {3, 4}};
  global const int (*grid)[8] = (global const int (*)[8])in;
  constant int* table = kTable;
  global const int* row = grid[x / 8];
  put(&AT(out, x), sum(in, &in[64]) * *p + kTwo * x * grid[x / 8][x % 8] + row[0]);
  AT(out, x) += own[1] + rows[x & 1][1] + table[x % 4] + sizeof in[99] + sizeof(own) / sizeof *own;
  (*(out + x))++;
  --out[x];
  switch (in[x] % 3) { case 0: out[x] ^= one(); break; default: goto end; }
  for (int i = 0, *q = own; i < 2; ++i) out[x] -= x & 1 ? *q++ : in[in[in[i]]] & *p;
end:;
}
int one(void) { return 1; })"},
                                 {"SwappedArguments", R"(
kernel void k(global int* in, global int* out) {
  global int* source = in;
  (in) = out;
  in[I] = get_global_size(0) + get_global_size(1);
  { global int* out = source; in[I] += out[I]; }
})"},
                                 {"StructsAndVectors", R"(
typedef struct Pair { short low, high; } Pair;
struct Row { int cells[4]; };
typedef float real;
kernel void k(global const int4* in, global Pair* out) {
  const global struct Row* rows = (const global struct Row*)in;
  const int4 v = (int4)(in[I / 4].x, in[I / 4].yz, (*in).w) + (int4)(in[0].y);
  int real = rows->cells[1] + rows[I / 4].cells[I % 4];
  real *= v[2];
  out[I].low = real * 2;
  (out + I)->high = ((Pair){.low = in->s3, .high = 1}).low;
  Pair copy = out[I];
  out[I] = copy;
})"},
                                 {"BuiltIns", R"(
__attribute__((overloadable)) int twice(int x) { return 2 * x; }
__attribute__((overloadable)) int twice(float x) { return 3; }
kernel void other(global int* to) { atomic_add(&to[I], twice(1) + twice(1.f)); }
kernel __attribute__((reqd_work_group_size(16, 1, 1))) void k(global const int* in, global int* out) {
  local int tile[16], count;
  float whole;
  if (get_local_id(0) == 0) count = 0;
  tile[get_local_id(0)] = vload3(I % 21, in).z + (int)vload_half(127, (global const half*)in);
  prefetch(in + 1000, 1);
  if (I % 4 == 0) vstore4((int4)(5), I / 4, out);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  atomic_inc(&count);
  barrier(CLK_LOCAL_MEM_FENCE);
  #pragma unroll
  for (int i = 0; i < 2; ++i) atomic_add(out + (I ^ i), vload2(0, tile).y + count + (int)fract(1.5f, &whole));
  other(out);
})"}};

class Honest : public Checked, public testing::WithParamInterface<Style> {};
INSTANTIATE_TEST_SUITE_P(, Honest, testing::ValuesIn(kStyles),
                         [](auto info) { return info.param.name; });

TEST_P(Honest, RaisesNothingAndGivesTheSameResult) {
  const auto result_on = [&](Runtime& runtime) {
    const auto in = runtime.buffer<int>("in", 64), out = runtime.buffer<int>("out", 64);
    runtime.upload(in, counting(64));
    const Program program =
        runtime.compile(std::string("#define I get_global_id(0)\n") + GetParam().source);
    runtime.launch(program.kernel("k"), Range{64}.local(16), read(in), overwrite(out));
    return runtime.download(out).get();
  };
  Runtime plain;
  EXPECT_EQ(result_on(rt), result_on(plain));
}

TEST_F(Checked, ValuesOfEveryKindArrive) {
  struct Pair {
    int a, b;
  };
  const Kernel add = kernel(R"(typedef struct { int a, b; } Pair;
    kernel void k(global int* out, int loaded, Pair pair, local int* tile, global int* null, global int* idle) {
      tile[I] = loaded + pair.a * pair.b + (null == 0) + (idle != 0);
      out[I] = tile[I];
    })");
  const auto out = ints("out", 4), source = ints("source");
  // More launches than there are marks.
  for (int i = 0; i < 600; ++i) {
    rt.launch(add, Range{4}.local(4), overwrite(out), read(source.slice(7, 1)), Pair{2, i},
              local<int>(4), unused(), unused(source));
  }
  EXPECT_EQ(rt.download(out).get(), all(7 + 2 * 599 + 2));
  EXPECT_EQ(verdict(), kClean);
}

TEST_F(Checked, AKernelWhoseAccessesAreHiddenIsGuardedInstead) {
  warnings = mentions("only the writes of kernel k, as it uses async_work_group_copy");
  const Kernel copy = kernel(R"(kernel void k(global int* out, int count) {
    local int tile[8];
    tile[I] = 9;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t done = async_work_group_copy(out, tile, count, 0);
    wait_group_events(1, &done); })");
  const auto out = ints("out", 4);
  rt.launch(copy, Range{8}.local(8), overwrite(out), 4);
  EXPECT_EQ(rt.download(out).get(), all(9));
  rt.launch(copy, Range{8}.local(8), overwrite(out), 5);
  EXPECT_THAT(verdict(), mentions("wrote element 4"));
}

TEST_F(Checked, GenericPointersAreFollowed) {
  if (!rt.device_name().starts_with("NVIDIA")) GTEST_SKIP() << "this driver has none";
  const Kernel put = kernel(R"(void put(int* to, int value) { *to = value; }
    kernel void k(global int* out, int step) {
      int own, *any[2] = {&own, out};
      put(any[0], 7);
      put(I % 2 ? any[1] + I : out + I, own);
      put(out + I + step, own);
    })",
                            "-cl-std=CL2.0");
  const auto out = ints("out", 4);
  rt.launch(put, {4}, overwrite(out), 0);
  EXPECT_EQ(rt.download(out).get(), all(7));
  rt.launch(put, {4}, overwrite(out), 1);
  EXPECT_THAT(verdict(), mentions("wrote element 4"));
}

TEST_F(Checked, LoopsAndHostTasksRunAsUsual) {
  const Kernel count_down = kernel("kernel void k(global int* left) { --*left; }");
  const auto left = ints("left", 1);
  rt.host("start", write(left), [](std::span<int> value) { value[0] = 5; });
  const Graph step =
      rt.record("step", [&](Recorder& r) { r.launch(count_down, {1}, read_write(left)); });
  EXPECT_EQ(rt.replay_while(left, 100, step).get(), 5);
}

}  // namespace
}  // namespace clweave::test
