// Adds two RGB images byte by byte, over a range that its work-groups do not divide.
#include <clweave/clweave.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <vector>

namespace cw = clweave;

constexpr const char* kSource = R"(
kernel void add(global const uchar* a, global const uchar* b, global uchar* sum, int pitch, int rows) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x < pitch && y < rows) sum[y * pitch + x] = add_sat(a[y * pitch + x], b[y * pitch + x]);
})";

int main() try {
  const std::size_t width = 1921;
  const std::size_t rows = 1081;
  const std::size_t pitch = 3 * width;
  std::vector<std::uint8_t> ramp(pitch * rows);
  std::vector<std::uint8_t> stripes(pitch * rows);
  for (std::size_t i = 0; i < ramp.size(); ++i) {
    ramp[i] = i % pitch * 255 / pitch;
    stripes[i] = i / pitch % 64 * 3;
  }

  cw::Runtime rt;
  const cw::Kernel add = rt.compile(kSource).kernel("add");
  const auto a = rt.buffer<std::uint8_t>("ramp", ramp.size());
  const auto b = rt.buffer<std::uint8_t>("stripes", ramp.size());
  const auto sum = rt.buffer<std::uint8_t>("sum", ramp.size());

  rt.upload(a, ramp);
  rt.upload(b, stripes);
  rt.launch(add, cw::Range{pitch, rows}.local(32, 8).round_up(), cw::read(a), cw::read(b),
            cw::overwrite(sum), pitch, rows);
  const std::vector<std::uint8_t> result = rt.download(sum).get();

  std::size_t wrong = 0;
  for (std::size_t i = 0; i < result.size(); ++i) {
    if (result[i] != std::min(ramp[i] + stripes[i], 255)) ++wrong;
  }
  std::printf("Added two %zux%zu images on %s: %zu wrong bytes\n", width, rows,
              rt.device_name().c_str(), wrong);
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "image_add: %s\n", error.what());
  return 1;
}
