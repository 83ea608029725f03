#include <cstdlib>

#include "tests/support/fixtures.h"
#include "tests/support/scoped_variable.h"

namespace clweave::test {
namespace {

Options on(std::string devices) {
  Options options;
  options.devices = std::move(devices);
  return options;
}

TEST(Devices, AreChosenByPartOfTheirNameInAnyCase) {
  const std::string name = Runtime().device_name();
  std::string part = name.substr(1, 6);
  for (char& c : part) c = static_cast<char>(std::toupper(c));
  EXPECT_EQ(Runtime(on(part)).device_name(), name);
  EXPECT_THAT(error_of([] { Runtime rt(on("abacus")); }), mentions("abacus", name, "Install"));
}

TEST(Environment, SetsOnlyWhatTheProgramLeftAtItsDefault) {
  const ScopedVariable mapping("CLWEAVE_MAPPING", "serial");
  EXPECT_EQ(Runtime().mapping(), Mapping::serial);
  EXPECT_EQ(Runtime(with(Mapping::in_order_queues)).mapping(), Mapping::in_order_queues);

  const ScopedVariable devices("CLWEAVE_DEVICES", "abacus");
  EXPECT_THAT(error_of([] { Runtime rt; }), mentions("abacus"));
  EXPECT_EQ(error_of([] { Runtime rt(on("all")); }), "no error");
}

TEST(Environment, AnUnknownMappingIsRefused) {
  const ScopedVariable mapping("CLWEAVE_MAPPING", "fast");
  EXPECT_THAT(error_of([] { Runtime rt; }), mentions("CLWEAVE_MAPPING", "fast", "in_order_queues"));
}

TEST(Mappings, OutOfOrderNeedsADriverThatHasIt) {
  DriverSpy spy;
  spy.lacks_out_of_order = true;
  EXPECT_THAT(error_of([] { Runtime rt(with(Mapping::out_of_order_queue)); }),
              mentions("no out-of-order queue"));
  Bench bench;
  const auto a = bench.ints("a");
  bench.set(a, 3);
  EXPECT_EQ(bench.get(a), all(3));
}

TEST(Programs, AFailedBuildCarriesTheLogAndTheCode) {
  Runtime rt;
  try {
    rt.compile("kernel void f(global int* out) { *out = undeclared_name; }");
    FAIL();
  } catch (const Error& error) {
    EXPECT_THAT(error.what(), mentions("undeclared_name"));
    EXPECT_EQ(error.code(), CL_BUILD_PROGRAM_FAILURE);
  }
}

TEST(Programs, AMissingKernelListsTheOthers) {
  Bench bench;
  EXPECT_THAT(error_of([&] { bench.program.kernel("sett"); }), mentions("sett", "gated_add"));
  EXPECT_THAT(error_of([&] { bench.rt.compile("").kernel("f"); }), mentions("it has none"));
}

TEST(Programs, SourceMayBeAsWindowsSavesIt) {
  Runtime rt;
  const Program program = rt.compile(
      "\xEF\xBB\xBF// Größe\r\n#define TWICE(x) \\\r\n  (2 * (x))\r\ntypedef int number;\r\n"
      "kernel void f(global number* out, number x) { *out = TWICE(x) + N; } // no newline",
      "-DN=4");
  const auto out = rt.buffer<int>("out", 1);
  rt.launch(program.kernel("f"), {1}, write(out), 5.0);
  EXPECT_EQ(rt.download(out).get(), Ints{14});
}

}  // namespace
}  // namespace clweave::test
