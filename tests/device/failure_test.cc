#include "tests/support/fixtures.h"

namespace clweave::test {
namespace {

using Failures = EachMapping;
INSTANTIATE_TEST_SUITE_P(Mappings, Failures, every_mapping(), mapping_name);

TEST_P(Failures, ARefusedLaunchSpoilsOnlyWhatDependsOnIt) {
  const auto bad = ints("bad"), reader = ints("reader"), unrelated = ints("unrelated");
  next_launch_error = CL_OUT_OF_RESOURCES;
  set(bad, 1);
  add(bad, reader);
  set(unrelated, 2);

  EXPECT_THAT(error_of([&] { get(reader); }), mentions("set", "CL_OUT_OF_RESOURCES"));
  EXPECT_EQ(get(unrelated), all(2));
  EXPECT_THAT(error_of([&] { rt.wait(); }), mentions("CL_OUT_OF_RESOURCES"));
  EXPECT_EQ(error_of([&] { rt.wait(); }), "no error");

  set(bad, 3);
  EXPECT_THAT(error_of([&] { get(bad); }), mentions("CL_OUT_OF_RESOURCES"));
  launch("set", overwrite(bad), 4);
  EXPECT_EQ(get(bad), all(4));
}

TEST_P(Failures, AFailureOnTheDeviceSpoilsWhatHadNotFinished) {
  const auto done = ints("done"), lost = ints("lost");
  set(done, 1);
  rt.wait();
  launch("gated_set", write(lost), 2);
  const auto pending = rt.download(lost);
  next_status_error = CL_OUT_OF_RESOURCES;
  open_gate();

  EXPECT_THAT(error_of([&] { pending.get(); }), mentions("device", "CL_OUT_OF_RESOURCES"));
  EXPECT_THAT(error_of([&] { rt.wait(); }), mentions("CL_OUT_OF_RESOURCES"));
  EXPECT_THAT(error_of([&] { get(lost); }), mentions("CL_OUT_OF_RESOURCES"));
  EXPECT_EQ(get(done), all(1));
  rt.upload(lost, all(3));
  EXPECT_EQ(get(lost), all(3));
  EXPECT_EQ(error_of([&] { rt.wait(); }), "no error");
}

TEST_P(Failures, AFailedFlushIsReported) {
  next_flush_error = CL_OUT_OF_HOST_MEMORY;
  set(ints("a"), 1);
  EXPECT_THAT(error_of([&] { rt.wait(); }), mentions("CL_OUT_OF_HOST_MEMORY"));
}

TEST(Destructor, PrintsAFailureThatNobodyCollected) {
  DriverSpy spy;
  testing::internal::CaptureStderr();
  {
    Bench bench;
    spy.next_launch_error = CL_OUT_OF_RESOURCES;
    bench.set(bench.ints("a"), 1);
  }
  EXPECT_THAT(testing::internal::GetCapturedStderr(), mentions("never collected", "set"));
}

}  // namespace
}  // namespace clweave::test
