#include <cstdint>
#include <limits>

#include "tests/support/fixtures.h"

namespace clweave::test {
namespace {

struct Particle {
  float mass;
  int charge;
  float spare;
};

class Arguments : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    rt = new Runtime;
    program = rt->compile(R"(
      typedef float real;
      typedef ushort2 pair;
      typedef struct { float mass; int charge; float spare; } Particle;
      struct Incomplete;
      enum Sign { kMinus = -1, kPlus = 1 };
      kernel void take_float(global float* out, float x) { *out = x; }
      kernel void take_real(global real* out, real x) { *out = x; }
      kernel void take_int(global int* out, int x) { *out = x; }
      kernel void take_uint(global uint* out, unsigned int x) { *out = x; }
      kernel void take_long(global long* out, long x) { *out = x; }
      kernel void take_char(global int* out, char x) { *out = x; }
      kernel void take_enum(global int* out, enum Sign x) { *out = x; }
      kernel void take_pair(global int* out, pair x) { *out = x.x * x.y; }
      kernel void take_struct(global Particle* out, Particle x) { *out = x; }
      kernel void take_vectors(constant float4* in, global float* out) { *out = in[1].z; }
      kernel void take_anything(global void* any, global struct Incomplete* other) {}
      kernel void is_null(global int* out, global const float* pointer) { *out = pointer == 0; }
      kernel void reverse(global int* data, local int* tile) {
        size_t l = get_local_id(0), g = get_global_id(0);
        tile[l] = data[g];
        barrier(CLK_LOCAL_MEM_FENCE);
        data[g] = tile[get_local_size(0) - 1 - l];
      })");
  }
  static void TearDownTestSuite() { delete rt; }

  template <class Out, class Argument>
  static Out pass(std::string_view kernel, const Argument& argument) {
    const auto out = rt->buffer<Out>("out", 1);
    rt->launch(program.kernel(kernel), {1}, write(out), argument);
    return rt->download(out).get()[0];
  }

  template <class... Given>
  static std::string refusal(std::string_view kernel, const Given&... given) {
    return error_of([&] { rt->launch(program.kernel(kernel), {1}, given...); });
  }

  static inline Runtime* rt;
  static inline Program program;
  Buffer<int> ints = rt->buffer<int>("ints", 4);
  Buffer<float> floats = rt->buffer<float>("floats", 8);
};

TEST_F(Arguments, NumbersAreConvertedAlsoBehindATypedef) {
  for (const char* kernel : {"take_float", "take_real"}) {
    EXPECT_EQ(pass<float>(kernel, 1), 1.0F);
    EXPECT_EQ(pass<float>(kernel, 0.1), 0.1F);
    EXPECT_EQ(pass<float>(kernel, std::int64_t{-3}), -3.0F);
  }
  EXPECT_EQ(pass<int>("take_int", std::size_t{7}), 7);
  EXPECT_EQ(pass<int>("take_int", 2.0), 2);
  EXPECT_EQ(pass<int>("take_int", true), 1);
  EXPECT_EQ(pass<int>("take_char", -5), -5);
  EXPECT_EQ(pass<int>("take_char", 'a'), 'a');
  EXPECT_EQ(pass<int>("take_enum", -1L), -1);
  EXPECT_EQ(pass<std::int64_t>("take_long", -1), -1);
  EXPECT_EQ(pass<unsigned>("take_uint", 4294967295L), 4294967295U);
}

TEST_F(Arguments, NumbersThatWouldChangeAreRefused) {
  const auto uints = rt->buffer<unsigned>("uints", 1);
  const auto longs = rt->buffer<std::int64_t>("longs", 1);
  EXPECT_THAT(refusal("take_uint", write(uints), -1),
              mentions("take_uint", "argument 2", "x", "uint cannot hold -1"));
  EXPECT_THAT(refusal("take_int", write(ints), 2.5), mentions("int cannot hold 2.5"));
  EXPECT_THAT(refusal("take_int", write(ints), std::size_t{1} << 31), mentions("2147483648"));
  EXPECT_THAT(refusal("take_int", write(ints), 2147483648.0F), mentions("cannot hold"));
  EXPECT_THAT(refusal("take_int", write(ints), std::numeric_limits<double>::quiet_NaN()),
              mentions("cannot hold"));
  EXPECT_THAT(refusal("take_long", write(longs), 0x1p63), mentions("cannot hold"));
  EXPECT_THAT(refusal("take_char", write(ints), 200), mentions("char cannot hold 200"));
  EXPECT_THAT(refusal("take_real", write(floats), 1e300), mentions("real x", "cannot hold"));
}

TEST_F(Arguments, StructsAndVectorsAreCopied) {
  const auto particle = pass<Particle>("take_struct", Particle{2.5F, -3, 1});
  EXPECT_EQ(particle.mass, 2.5F);
  EXPECT_EQ(particle.charge, -3);
  EXPECT_EQ(pass<int>("take_pair", cl_ushort2{{6, 7}}), 42);
}

TEST_F(Arguments, StructsAndVectorsMustMatch) {
  struct Short {
    float mass;
  };
  const auto particles = rt->buffer<Particle>("particles", 1);
  EXPECT_THAT(refusal("take_struct", write(particles), Short{}), mentions("12 bytes", "4 bytes"));
  EXPECT_THAT(refusal("take_pair", write(ints), 1), mentions("expected ushort2, got int 1"));
  EXPECT_THAT(refusal("take_pair", write(ints), cl_short2{}), mentions("got short2"));
  EXPECT_THAT(refusal("take_int", write(ints), Short{}), mentions("expected int"));
}

TEST_F(Arguments, ElementTypesMustMatch) {
  EXPECT_THAT(refusal("take_float", write(ints), 1),
              mentions("take_float", "argument 1", "out", "buffer of float", "\"ints\" of int"));
  EXPECT_THAT(refusal("take_real", write(ints), 1), mentions("buffer of float"));
  EXPECT_THAT(refusal("take_uint", write(ints), 1), mentions("buffer of uint"));
  EXPECT_THAT(refusal("take_struct", write(ints), Particle{}), mentions("12 bytes"));
  EXPECT_EQ(refusal("take_anything", read(ints), read(floats)), "no error");
}

TEST_F(Arguments, AKernelMayReadNumbersAsVectors) {
  const auto out = rt->buffer<float>("out", 1);
  rt->upload(floats, std::vector<float>{0, 1, 2, 3, 4, 5, 6, 7});
  rt->launch(program.kernel("take_vectors"), {1}, read(floats), write(out));
  EXPECT_EQ(rt->download(out).get()[0], 6);
}

TEST_F(Arguments, CountAndKindsMustMatch) {
  EXPECT_THAT(refusal("take_int", write(ints)), mentions("expected 2 arguments, got 1"));
  EXPECT_THAT(refusal("take_int"), mentions("expected 2 arguments, got 0"));
  EXPECT_THAT(refusal("take_int", 0L, 1), mentions("expected a buffer", "got long 0"));
  EXPECT_THAT(refusal("take_int", write(ints), read(ints)), mentions("expected int", "\"ints\""));
  EXPECT_THAT(refusal("reverse", write(ints), write(ints)), mentions("local<T>(count)"));
  EXPECT_THAT(refusal("reverse", write(ints), local<float>(1)), mentions("local memory of float"));
  EXPECT_THAT(refusal("is_null", write(ints), overwrite(floats)), mentions("expected read(...)"));
}

TEST_F(Arguments, MemoryLimitsAreChecked) {
  EXPECT_THAT(refusal("reverse", write(ints), local<int>(std::size_t{1} << 62)),
              mentions("tile", "local memory has room for"));
  const auto large = rt->buffer<float>("large", 1 << 25);
  EXPECT_THAT(refusal("take_vectors", read(large), write(floats)),
              mentions("constant memory", "\"large\""));
  EXPECT_THAT(error_of([] { (void)rt->buffer<double>("vast", std::size_t{1} << 61); }),
              mentions("\"vast\"", "at most"));
}

TEST_F(Arguments, LocalMemoryIsPerGroup) {
  rt->upload(ints, Ints{1, 2, 3, 4});
  rt->launch(program.kernel("reverse"), Range{4}.local(2), read_write(ints), local<int>(2));
  EXPECT_EQ(rt->download(ints).get(), (Ints{2, 1, 4, 3}));
}

TEST_F(Arguments, OnlyUnusedWithNoBufferIsNull) {
  EXPECT_EQ(pass<int>("is_null", unused()), 1);
  EXPECT_EQ(pass<int>("is_null", unused(floats)), 0);
  EXPECT_EQ(pass<int>("is_null", read(rt->buffer<float>("empty", 0))), 0);
}

TEST_F(Arguments, HandlesMustBeOurOwn) {
  Bench other;
  EXPECT_THAT(refusal("take_int", write(other.ints("theirs")), 1),
              mentions("\"theirs\" belongs to another runtime"));
  EXPECT_THAT(refusal("take_int", write(Buffer<int>()), 1), mentions("empty handle"));
  EXPECT_THAT(error_of([&] { other.get(ints); }), mentions("download", "another runtime"));
  EXPECT_THAT(error_of([&] { rt->launch(other.program.kernel("set"), {1}, write(ints), 1); }),
              mentions("set", "another runtime"));
  EXPECT_THAT(error_of([&] { rt->launch(Kernel(), {1}); }), mentions("empty handle"));
  EXPECT_THAT(error_of([] { Future<int>().get(); }), mentions("empty handle"));
}

TEST_F(Arguments, MisuseLeavesEverythingAsItWas) {
  rt->upload(ints, Ints{1, 2, 3, 4});
  const auto fresh = rt->buffer<int>("fresh", 1);
  EXPECT_NE(refusal("take_int", overwrite(fresh), 2.5), "no error");
  EXPECT_THAT(error_of([&] { rt->upload(ints, Ints{1}); }), mentions("4 elements", "\"ints\""));
  rt->wait();
  EXPECT_EQ(rt->download(ints).get(), (Ints{1, 2, 3, 4}));
  EXPECT_EQ(rt->download(fresh).get(), Ints{0});
}

}  // namespace
}  // namespace clweave::test
