// Recordings beside a plain loop and eager launches.
#include "benchmarks/replays.h"

int main(int argc, char** argv) {
  return bench::run_main(argc, argv, [] {
    bench::replay_shapes({});
    bench::replay_algorithms();
    bench::replay_loop();
    bench::time_recording();
  });
}
