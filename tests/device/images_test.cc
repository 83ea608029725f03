#include "tests/support/fixtures.h"

namespace clweave::test {
namespace {

using Floats = std::vector<float>;
constexpr cl_image_format kGray{CL_R, CL_FLOAT};

class Images : public testing::Test {
 protected:
  Runtime rt;
  Program program = rt.compile(R"(
    kernel void shift(read_only image2d_t in, sampler_t sampler, write_only image2d_t out, float by) {
      int2 at = (int2)(get_global_id(0), get_global_id(1));
      write_imagef(out, at, read_imagef(in, sampler, convert_float2(at) + (float2)(0.5f + by, 0.5f)));
    }
    kernel void pick(read_only image3d_t in, global float* out) { *out = read_imagef(in, (int4)(1, 0, 1, 0)).x; })");
  Image<float> a = rt.image<float>("a", {3, 2}, kGray);
  Image<float> b = rt.image<float>("b", {3, 2}, kGray);
};

TEST_F(Images, AreSampledAndWrittenByKernels) {
  rt.upload(a, Floats{0, 2, 4, 6, 8, 10});
  rt.launch(program.kernel("shift"), {3, 2}, read(a), Sampler{.filter = Sampler::Filter::linear},
            overwrite(b), 0.5);
  EXPECT_EQ(rt.download(b).get(), (Floats{1, 3, 4, 7, 9, 10}));
  rt.launch(program.kernel("shift"), {3, 1}, read(a),
            Sampler{.addressing = Sampler::Addressing::clamp}, write(b), 1);
  EXPECT_EQ(rt.download(b).get(), (Floats{2, 4, 0, 7, 9, 10}));
}

TEST_F(Images, MayHaveThreeDimensions) {
  const auto volume = rt.image<float>("volume", {2, 2, 2}, kGray);
  const auto out = rt.buffer<float>("out", 2);
  rt.upload(volume, Floats{0, 1, 2, 3, 4, 5, 6, 7});
  rt.launch(program.kernel("pick"), {1}, read(volume), write(out.slice(1, 1)));
  EXPECT_EQ(rt.download(out).get(), (Floats{0, 5}));
}

TEST_F(Images, TakeEveryKindOfTask) {
  const auto buffer = rt.buffer<float>("buffer", 7);
  const auto tall = rt.image<float>("tall", {2, 3}, kGray);
  rt.fill(a, 2);
  rt.host("edit", read_write(a), [](std::span<float> pixels) { pixels[4] = 9; });
  rt.copy(a, b);
  rt.copy(b, tall);
  rt.copy(tall, buffer.slice(1, 6));
  EXPECT_EQ(rt.download(buffer).get(), (Floats{0, 2, 2, 2, 2, 9, 2}));
  rt.wait();
  a = {};
  EXPECT_EQ(rt.download(rt.image<float>("from the pool", {3, 2}, kGray)).get(), Floats(6));
}

TEST_F(Images, MisuseIsRefused) {
  const auto shift = [&](const auto& in, const auto& sampler, const auto& out) {
    return error_of([&] { rt.launch(program.kernel("shift"), {1, 1}, in, sampler, out, 0); });
  };
  const auto volume = rt.image<float>("volume", {2, 2, 2}, kGray);
  EXPECT_THAT(shift(read(a), Sampler{}, read(b)),
              mentions("argument 3", "expected write", "\"b\""));
  EXPECT_THAT(shift(write(a), Sampler{}, write(b)), mentions("argument 1", "expected read"));
  EXPECT_THAT(shift(read(volume), Sampler{}, write(b)), mentions("image2d_t", "3-D"));
  EXPECT_THAT(shift(read(rt.buffer<float>("flat", 1)), Sampler{}, write(b)), mentions("an image"));
  EXPECT_THAT(shift(read(a), 1, write(b)), mentions("a Sampler"));
  EXPECT_THAT(shift(read(a), Sampler{.addressing = Sampler::Addressing::repeat}, write(b)),
              mentions("normalized"));
  EXPECT_THAT(error_of([&] { (void)rt.image<short>("c", {2, 2}, kGray); }), mentions("4 bytes"));
  EXPECT_THAT(error_of([&] { (void)rt.image<float>("c", {0, 2}, kGray); }), mentions("1 to"));
  EXPECT_THAT(error_of([&] {
                (void)rt.image<float>("c", {2, 2}, {CL_RGB, CL_FLOAT});
              }),
              mentions("lacks this format"));
}

}  // namespace
}  // namespace clweave::test
