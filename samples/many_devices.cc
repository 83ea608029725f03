// Independent chains of wide kernels, on every device that CLWEAVE_DEVICES names. Try "all", or
// "cpu:1+1" for two sub-devices of one core.
#include <clweave/clweave.h>

#include <cstdint>
#include <cstdio>
#include <vector>

namespace cw = clweave;

constexpr const char* kSource = R"(
kernel void stir(global uint* data, uint salt) {
  uint value = data[get_global_id(0)] + salt;
  for (int round = 0; round < 100; ++round) value = (value ^ value >> 15) * 2654435761u;
  data[get_global_id(0)] = value;
})";

int main() try {
  constexpr std::size_t kItems = 1 << 15;
  constexpr std::uint32_t kChains = 6;
  constexpr std::uint32_t kSteps = 20;
  cw::Runtime rt;
  const cw::Kernel stir = rt.compile(kSource).kernel("stir");
  std::vector<cw::Future<std::vector<std::uint32_t>>> results;
  for (std::uint32_t chain = 0; chain < kChains; ++chain) {
    const auto data = rt.buffer<std::uint32_t>("chain", kItems);
    for (std::uint32_t step = 0; step < kSteps; ++step)
      rt.launch(stir, {kItems}, cw::read_write(data), chain + step);
    results.push_back(rt.download(data));
  }

  bool is_right = true;
  for (std::uint32_t chain = 0; chain < kChains; ++chain) {
    std::uint32_t value = 0;
    for (std::uint32_t step = 0; step < kSteps; ++step) {
      value += chain + step;
      for (int round = 0; round < 100; ++round) value = (value ^ value >> 15) * 2654435761U;
    }
    is_right = results[chain].get() == std::vector(kItems, value) && is_right;
  }

  const std::vector<std::string> names = rt.device_names();
  std::vector<int> launches(names.size());
  for (const cw::TracedTask& task : rt.timeline()) {
    if (task.kind == cw::TracedTask::Kind::kernel) ++launches[task.device.value_or(0)];
  }
  for (std::size_t device = 0; device < names.size(); ++device) {
    std::printf("%4d launches on %s\n", launches[device], names[device].c_str());
  }
  std::printf("%lu bytes moved between devices; the results are %s\n", rt.counters().bytes_migrated,
              is_right ? "right" : "WRONG");
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "many_devices: %s\n", error.what());
  return 1;
}
