// Recordings beside a plain loop and eager launches.
#include "benchmarks/replays.h"

#include "benchmarks/pipeline.h"

int main(int argc, char** argv) {
  return bench::run_main(argc, argv, [] {
    bench::replay_shapes({});
    bench::run_algorithms([](const bench::Pipeline& pipeline) { hold_contest(pipeline); });
    bench::replay_loop();
    bench::time_recording();
  });
}
