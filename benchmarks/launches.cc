// Eager launches beside hand-written OpenCL.
#include <functional>

#include "benchmarks/workload.h"

namespace bench {
namespace {

void contest(const std::string& title, const std::function<Workload()>& make) {
  if (!is_selected(title)) return;
  const Workload workload = make();
  // Drivers compile at a kernel's first launch and cache the result. Nobody should pay that alone.
  for (const auto& primer : {by_clweave(workload), by_hand(workload, Schedule::one_queue)}) {
    primer->reset();
    primer->run();
  }
  Contenders contenders;
  contenders.push_back(by_clweave(workload));
  contenders.push_back(by_hand(workload, Schedule::one_queue));
  if (workload.buffers > 2) contenders.push_back(by_hand(workload, Schedule::tuned_queues));
  contenders.push_back(by_hand(workload, Schedule::out_of_order));
  contenders.push_back(by_clweave(workload, clweave::Mapping::out_of_order_queue));
  hold_contest(title, workload.launches.size(), contenders);
}

Workload in_bursts(Workload workload, std::size_t burst) {
  workload.burst = burst;
  return workload;
}

void run() {
  const auto lasting = kernels_lasting;
  contest("1 chain, tiny", [&] { return chains(lasting(0), 1, 4000); });
  contest("32 chains, tiny", [&] { return chains(lasting(0), 32, 125); });
  contest("32 chains, 230 us", [&] { return chains(lasting(230), 32, 20); });
  contest("fork-join, tiny", [&] { return fork_join(lasting(0), 400); });
  contest("fork-join, 25 us", [&] { return fork_join(lasting(25), 100); });
  contest("fork-join, 230 us", [&] { return fork_join(lasting(230), 30); });
  contest("300 chains, 60 us", [&] { return chains(lasting(60), 300, 5); });
  contest("1 chain, tiny, a wait after each",
          [&] { return in_bursts(chains(lasting(0), 1, 500), 1); });
  contest("1 chain, 230 us, a wait after each",
          [&] { return in_bursts(chains(lasting(230), 1, 100), 1); });
  contest("fork-join, tiny, a wait after each",
          [&] { return in_bursts(fork_join(lasting(0), 200), kJoinWidth + 2); });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) { return bench::run_main(argc, argv, bench::run); }
