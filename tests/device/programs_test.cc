#include <filesystem>
#include <fstream>

#include "tests/support/fixtures.h"
#include "tests/support/scoped_variable.h"

namespace clweave::test {
namespace {

namespace fs = std::filesystem;

class Files : public testing::Test, public DriverSpy {
 protected:
  Files() {
    fs::remove_all(folder);
    fs::create_directories(folder / "my kérnels" / "parts");
    save("main.cl",
         "\xEF\xBB\xBF// Größe\r\n#include \"parts/outer.h\"\r\n"
         "kernel void f(global number* out, number x) { *out = x + VALUE + OPTION; }");
    save("parts/outer.h",
         "#pragma once\r\n# /* why not */ include \"inner.h\"\r\ntypedef int number;\r\n");
    save("parts/inner.h", "\xEF\xBB\xBF#define VALUE 10");
  }
  ~Files() override { fs::remove_all(folder); }

  [[nodiscard]] fs::path path(const std::string& name) const {
    return folder / "my kérnels" / name;
  }
  void save(const std::string& name, const std::string& text) const {
    std::ofstream(path(name), std::ios::binary) << text;
  }

  static int result_of(Runtime& rt, const Program& program, std::size_t first = 0) {
    const auto out = rt.buffer<int>("out", 2);
    rt.launch(program.kernel("f"), {1}, write(out.slice(first, 1)), 1);
    return rt.download(out).get()[first];
  }

  // The kernel's result in a new runtime, and whether the source had to be built.
  std::pair<int, bool> start(const std::string& options = "-DOPTION=100") {
    builds_from_source = 0;
    Runtime rt;
    return {result_of(rt, rt.compile_file(path("main.cl"), options)), builds_from_source != 0};
  }

  [[nodiscard]] fs::path only_entry() const { return fs::directory_iterator(cache)->path(); }

  const fs::path folder = fs::path(testing::TempDir()) / "clweave files";
  const fs::path cache = folder / "cache";
  ScopedVariable variable{"CLWEAVE_CACHE", cache};
};

constexpr bool kBuilt = true;
constexpr bool kCached = false;

TEST_F(Files, TheCacheIsUsedAndNeverStale) {
  EXPECT_EQ(start(), std::pair(111, kBuilt));
  EXPECT_EQ(start(), std::pair(111, kCached));
  EXPECT_EQ(start("-DOPTION=200"), std::pair(211, kBuilt));
  save("parts/inner.h", "#define VALUE 20");
  EXPECT_EQ(start(), std::pair(121, kBuilt));
  has_other_version = true;
  EXPECT_EQ(start(), std::pair(121, kBuilt));
}

TEST_F(Files, IncludesFoundByOptionOrMacroAreNotStaleEither) {
  const fs::path headers = fs::path(testing::TempDir()) / "clweave_headers";
  fs::create_directories(headers);
  for (const char* text : {"#include <value.h>", "#define NAME <value.h>\n#include NAME"}) {
    save("parts/inner.h", text);
    for (const int value : {30, 40}) {
      std::ofstream(headers / "value.h") << "#define VALUE " << value;
      EXPECT_EQ(start("-DOPTION=0 -I " + headers.string()), std::pair(value + 1, kBuilt));
    }
  }
  fs::remove_all(headers);
}

TEST_F(Files, ADamagedEntryIsBuiltAgain) {
  start();
  fs::resize_file(only_entry(), fs::file_size(only_entry()) / 2);
  EXPECT_EQ(start(), std::pair(111, kBuilt));
  std::fstream(only_entry()).seekp(-40, std::ios::end) << "damage";
  EXPECT_EQ(start(), std::pair(111, kBuilt));
  fs::resize_file(only_entry(), 0);
  EXPECT_EQ(start(), std::pair(111, kBuilt));
  EXPECT_EQ(start(), std::pair(111, kCached));
}

TEST_F(Files, ACachedProgramHasTheSameChecksOnADriverThatForgetsThem) {
  start();
  lacks_argument_info = true;
  Runtime rt;
  const Kernel kernel = rt.compile_file(path("main.cl"), "-DOPTION=100").kernel("f");
  EXPECT_THAT(error_of([&] { rt.launch(kernel, {1}, write(rt.buffer<int>("out", 1)), 2.5); }),
              mentions("number x", "int cannot hold 2.5"));
}

TEST_F(Files, TheCacheIsBoundedAndRemovesOnlyItsOwn) {
  fs::create_directories(cache);
  for (const char* name : {"old.clweave", "holiday.mp4"}) {
    std::ofstream(cache / name).put('x');
    fs::resize_file(cache / name, 300 << 20);
    fs::last_write_time(cache / name, fs::file_time_type::clock::now() - std::chrono::hours(1));
  }
  start();
  EXPECT_FALSE(fs::exists(cache / "old.clweave"));
  EXPECT_TRUE(fs::exists(cache / "holiday.mp4"));
  EXPECT_EQ(start(), std::pair(111, kCached));
}

TEST_F(Files, AnUnusableCacheFolderOnlyCostsTime) {
  const ScopedVariable none("CLWEAVE_CACHE", "/dev/null");
  EXPECT_EQ(start(), std::pair(111, kBuilt));
  EXPECT_EQ(start(), std::pair(111, kBuilt));
}

TEST_F(Files, AProgramKeepsItsCodeWhenItsFilesChange) {
  Runtime rt;
  const Program program = rt.compile_file(path("main.cl"), "-DOPTION=100");
  save("parts/inner.h", "#define VALUE 20");
  EXPECT_EQ(result_of(rt, program, 1), 111);
}

TEST_F(Files, ErrorsNameTheFile) {
  Runtime rt;
  EXPECT_THAT(error_of([&] { rt.compile_file(path("missing.cl")); }), mentions("missing.cl"));
  EXPECT_THAT(error_of([&] { rt.compile_file(path("main.cl")); }), mentions("main.cl:3", "OPTION"));
}

TEST(Binaries, WithoutArgumentInfoAreCheckedBySize) {
  DriverSpy spy;
  Bench bench;
  spy.lacks_argument_info = true;
  const Kernel set = bench.rt.load_binary(bench.program.binary()).kernel("set");
  const auto a = bench.ints("a");
  bench.rt.launch(set, {4}, write(a), 7);
  EXPECT_EQ(bench.get(a), all(7));
  EXPECT_THAT(error_of([&] { bench.rt.launch(set, {4}, write(a), 7L); }),
              mentions("set, argument 2", "4 bytes"));
}

TEST(Binaries, ThatAreNoneAreRefused) {
  Runtime rt;
  const std::vector<std::byte> junk(64, std::byte{7});
  EXPECT_THROW(rt.load_binary(junk), Error);
  EXPECT_THROW(rt.load_binary({}), Error);
  EXPECT_THROW(rt.load_spirv(junk), Error);
}

}  // namespace
}  // namespace clweave::test
