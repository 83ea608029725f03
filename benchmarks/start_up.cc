// From creating a runtime to the first result, for source that the machine has or has not seen.
#include <clweave/clweave.h>

#include <cstdlib>
#include <filesystem>
#include <random>

#include "benchmarks/contest.h"
#include "benchmarks/pipelines.h"

namespace bench {
namespace {

namespace cw = clweave;

class StartUp : public Contender {
 public:
  StartUp(std::string name, std::string cache, bool is_new_source)
      : Contender(std::move(name)), cache_(std::move(cache)), is_new_source_(is_new_source) {}

  // Drivers have caches too, and only other code misses them all.
  void reset() override {
    setenv("CLWEAVE_CACHE", cache_.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): no runtime lives
    if (is_new_source_) salt_ = std::random_device()();
  }

  void run() override {
    cw::Runtime rt;
    const std::string unique =
        "\nkernel void unique(global uint* out) { *out = " + std::to_string(salt_) + "u; }";
    const cw::Kernel bump = rt.compile(kPipelineKernels + unique).kernel("bump");
    const auto data = rt.buffer<std::uint32_t>("data", 256);
    rt.launch(bump, {data.size()}, cw::read_write(data));
    result_ = rt.download(data).get();
  }

  std::vector<std::uint32_t> result() override { return result_; }

 private:
  std::string cache_;
  bool is_new_source_;
  unsigned salt_ = std::random_device()();
  std::vector<std::uint32_t> result_;
};

}  // namespace

void contest_start_up() {
  if (!is_selected("start-up")) return;
  const auto cache = std::filesystem::temp_directory_path() /
                     ("clweave-bench-" + std::to_string(std::random_device()()));
  Contenders contenders;
  contenders.push_back(std::make_unique<StartUp>("warm cache", cache, false));
  contenders.push_back(std::make_unique<StartUp>("cold cache", cache, true));
  contenders.push_back(
      std::make_unique<StartUp>("no cache, but the driver's is warm", "/dev/null", false));
  contenders.push_back(
      std::make_unique<StartUp>("no cache, and the driver's is cold", "/dev/null", true));
  hold_contest("start-up", 1, contenders);
  std::filesystem::remove_all(cache);
}

}  // namespace bench
