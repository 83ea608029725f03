#pragma once

#include <cstddef>
#include <memory>

#include "benchmarks/contest.h"

namespace bench {

inline constexpr int kGroup = 256;
inline constexpr int kTasks = 640;

struct Pipeline;

/// The two shapes of work that CUDA Graphs runs too.
struct Peer {
  std::unique_ptr<Contender> (*chains)(int count, int rounds) = nullptr;
  std::unique_ptr<Contender> (*stencil)(int items) = nullptr;
};

/// Launch-bound graphs, chains through scratch, and graphs that must not be fused.
void replay_shapes(const Peer& peer);
/// Algorithms as they are usually written.
void run_algorithms(void (*hold)(const Pipeline&));
/// `replay_while` beside a loop on the host.
void replay_loop();
/// How the time to record grows with the graph.
void time_recording();

}  // namespace bench
