#include "runtime/memory/parallel_copy.h"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_for.h>

#include <cstring>

namespace clweave::memory {

void parallel_copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  constexpr std::size_t kShare = 4 * kLargeCopyBytes;
  if (bytes <= kShare) {
    std::memcpy(to, from, bytes);
    return;
  }
  tbb::parallel_for(tbb::blocked_range<std::size_t>(0, bytes, kShare), [&](const auto& part) {
    std::memcpy(to + part.begin(), from + part.begin(), part.size());
  });
}

}  // namespace clweave::memory
