// Graphs of one-group launches, described once and run by every contender.
#pragma once

#include <clweave/options.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "benchmarks/contest.h"

namespace bench {

inline constexpr std::size_t kItems = 256;
inline constexpr std::size_t kJoinWidth = 8;

/// `advance(in, out, value)`, or `join` with `kJoinWidth` inputs. Both read and write `out`.
struct Launch {
  std::vector<std::size_t> inputs;
  std::size_t output = 0;
  std::uint32_t value = 0;

  // The schedule that an expert would write.
  std::size_t queue = 0;
  std::vector<std::size_t> waits_for = {};
  bool signals = false;
};

struct Workload {
  std::string source;
  std::size_t buffers = 0;
  std::vector<Launch> launches = {};
  /// The host waits for everything after each run of this many launches.
  std::size_t burst = ~std::size_t{0};
};

/// The kernels, with a loop that makes `advance` last about this long. 0 leaves it tiny.
std::string kernels_lasting(double microseconds);

std::vector<std::uint32_t> initial_contents(std::size_t buffer);

/// Independent chains that share one input, submitted step by step.
Workload chains(const std::string& source, std::size_t count, std::size_t steps);
/// One launch feeds `kJoinWidth` others, and a last one joins them.
Workload fork_join(const std::string& source, std::size_t repeats);

std::unique_ptr<Contender> by_clweave(const Workload& workload,
                                      clweave::Mapping mapping = clweave::Mapping::automatic);

enum class Schedule { one_queue, tuned_queues, out_of_order };
std::unique_ptr<Contender> by_hand(const Workload& workload, Schedule schedule);

}  // namespace bench
