#pragma once

#include <cstddef>

namespace clweave::memory {

/// Copies below this size are not worth another thread, or a detour to avoid them.
inline constexpr std::size_t kLargeCopyBytes = std::size_t{256} << 10;

/// `memcpy` on oneTBB: one core cannot keep up with the bus to a GPU.
void parallel_copy(std::byte* to, const std::byte* from, std::size_t bytes);

}  // namespace clweave::memory
