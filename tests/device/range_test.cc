#include "tests/support/fixtures.h"

namespace clweave::test {
namespace {

class Ranges : public testing::Test {
 protected:
  // Each dimension's global size, group size and offset.
  Ints seen(const Range& range, std::string_view kernel = "report") {
    const auto out = rt.buffer<int>("out", 9);
    rt.launch(program.kernel(kernel), range, write(out));
    return rt.download(out).get();
  }

  std::string refusal(const Range& range, std::string_view kernel = "report") {
    return error_of([&] { seen(range, kernel); });
  }

  Runtime rt;
  Program program = rt.compile(R"(
    void describe(global int* out) {
      for (int d = 0; d < 3; ++d) if (get_global_id(d) != get_global_offset(d)) return;
      for (int d = 0; d < 3; ++d) {
        out[d] = get_global_size(d); out[3 + d] = get_local_size(d); out[6 + d] = get_global_offset(d);
      }
    }
    kernel void report(global int* out) { describe(out); }
    __attribute__((reqd_work_group_size(4, 2, 1))) kernel void fixed(global int* out) { describe(out); })");
};

TEST_F(Ranges, ReachTheKernelFromAnyIntegerType) {
  EXPECT_EQ(seen(Range{8U, short{6}, 2L}.local(4, 3, 1).offset(1, 2, 3)),
            (Ints{8, 6, 2, 4, 3, 1, 1, 2, 3}));
}

TEST_F(Ranges, AreRoundedUpOnlyWhenAsked) {
  EXPECT_EQ(seen(Range{10, 4}.local(8, 2).round_up()), (Ints{16, 4, 1, 8, 2, 1, 0, 0, 0}));
  EXPECT_THAT(refusal(Range{10}.local(8)), mentions("report", "{8}", "{10}", "round_up"));
  EXPECT_THAT(refusal(Range{10}.round_up()), mentions("needs a group size"));
}

TEST_F(Ranges, TakeTheKernelsRequiredGroupSize) {
  EXPECT_EQ(seen(Range{5, 3}.round_up(), "fixed"), (Ints{8, 4, 1, 4, 2, 1, 0, 0, 0}));
  EXPECT_THAT(refusal(Range{8, 8}.local(2, 2), "fixed"), mentions("reqd_work_group_size"));
  EXPECT_THAT(refusal({8}, "fixed"), mentions("{4, 2, 1}"));
}

TEST_F(Ranges, EmptyOnesDoNothing) {
  EXPECT_EQ(seen({0}), Ints(9));
  EXPECT_EQ(seen(Range{4, 0}.local(2, 2)), Ints(9));
}

TEST_F(Ranges, ImpossibleOnesAreRefused) {
  EXPECT_THAT(refusal({-1}), mentions("report", "{-1}"));
  EXPECT_THAT(refusal({1L << 40, 1L << 40}), mentions("expected a range"));
  EXPECT_THAT(refusal(Range{4}.offset(-2)), mentions("offset", "{-2}"));
  EXPECT_THAT(refusal(Range{4}.local(0)), mentions("expected groups of 1 to"));
  EXPECT_THAT(refusal(Range{1 << 20}.local(1 << 20)), mentions("expected groups of 1 to"));
  EXPECT_THAT(refusal(Range{4, 4}.local(2)), mentions("as many dimensions"));
}

}  // namespace
}  // namespace clweave::test
