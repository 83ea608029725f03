// Native tasks with a real library.
#include <clweave/clweave.h>

#include <clblast_c.h>
#include <gtest/gtest.h>

#include <stdexcept>
#include <vector>

namespace {

namespace cw = clweave;

void check(CLBlastStatusCode status) {
  if (status != CLBlastSuccess) throw std::runtime_error("CLBlast: " + std::to_string(status));
}

TEST(ClBlast, CallsMixWithKernelsAndSeeExactlyTheirSlices) {
  cw::Runtime rt;
  const cw::Kernel ramp =
      rt.compile("kernel void ramp(global float* x) { x[get_global_id(0)] = get_global_id(0); }")
          .kernel("ramp");
  const auto x = rt.buffer<float>("x", 300), y = rt.buffer<float>("y", 300);
  rt.launch(ramp, {300}, cw::overwrite(x));
  for (const std::size_t first : {0, 101, 200}) {
    rt.native("axpy", cw::read(x.slice(first, 99)), cw::read_write(y.slice(first, 99)),
              [](cl_command_queue queue, cl_mem from, cl_mem to) {
                check(CLBlastSaxpy(99, 2, from, 0, 1, to, 0, 1, &queue, nullptr));
              });
  }
  const std::vector<float> result = rt.download(y).get();
  for (std::size_t i = 0; i < result.size(); ++i) {
    const bool is_untouched = i == 99 || i == 100 || i == 299;
    ASSERT_EQ(result[i], is_untouched ? 0 : 2.0F * i) << i;
  }
}

// Trsm copies and rewrites all of B up to its end, so it must not get the parent and an offset.
TEST(ClBlast, TrsmLeavesTheNeighboursOfItsSliceAlone) {
  cw::Runtime rt;
  const auto a = rt.buffer<float>("a", 4), b = rt.buffer<float>("b", 12);
  rt.upload(a, std::vector<float>{2, 0, 1, 4});
  rt.upload(b.slice(5, 4), std::vector<float>{2, 4, 5, 10});
  rt.native("trsm", cw::read(a), cw::read_write(b.slice(5, 4)),
            [](cl_command_queue queue, cl_mem lower, cl_mem solved) {
              check(CLBlastStrsm(CLBlastLayoutRowMajor, CLBlastSideLeft, CLBlastTriangleLower,
                                 CLBlastTransposeNo, CLBlastDiagonalNonUnit, 2, 2, 1, lower, 0, 2,
                                 solved, 0, 2, &queue, nullptr));
            });
  rt.fill(b.slice(0, 5), 7);
  EXPECT_EQ(rt.download(b).get(), (std::vector<float>{7, 7, 7, 7, 7, 1, 2, 1, 2, 0, 0, 0}));
}

}  // namespace
