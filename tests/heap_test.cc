#include <clweave/clweave.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <new>
#include <vector>

namespace {
thread_local std::size_t allocations = 0;
}

[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void* operator new(std::size_t bytes, std::align_val_t alignment) {
  ++allocations;
  if (void* memory = std::aligned_alloc(static_cast<std::size_t>(alignment), bytes)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}

namespace {

namespace cw = clweave;

class Heap : public testing::TestWithParam<cw::Mapping> {};

// With nothing allocated, memory is also flat: no record outlives its task.
TEST_P(Heap, WarmLaunchesAllocateNothing) {
  cw::Options options;
  options.mapping = GetParam();
  cw::Runtime rt(options);
  const cw::Kernel add = rt.compile(R"(
    kernel void add(global const uint* in, global uint* sum, uint i) { sum[0] += in[0] + i; })")
                             .kernel("add");
  const auto shared = rt.buffer<unsigned>("read forever", 1);
  const std::vector sums{rt.buffer<unsigned>("a", 1), rt.buffer<unsigned>("b", 1)};
  unsigned expected = 0;
  const auto launch = [&](unsigned iterations) {
    for (unsigned i = 0; i < iterations; ++i) {
      for (const auto& sum : sums) rt.launch(add, {1}, cw::read(shared), cw::read_write(sum), i);
      expected += i;
    }
  };

  launch(2000);
  rt.wait();
  const std::size_t before = allocations;
  launch(50000);
  EXPECT_EQ(allocations - before, 0);
  for (const auto& sum : sums) EXPECT_EQ(rt.download(sum).get()[0], expected);
}

INSTANTIATE_TEST_SUITE_P(Mappings, Heap, testing::ValuesIn(cw::kMappings),
                         [](const auto& info) { return std::string(name_of(info.param)); });

}  // namespace
