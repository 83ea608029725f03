// Transfers, host tasks, slices and start-up, beside hand-written OpenCL.
#include "benchmarks/pipelines.h"

#include "benchmarks/contest.h"

int main(int argc, char** argv) {
  return bench::run_main(argc, argv, [] {
    bench::contest_streams();
    bench::contest_round_trips();
    bench::contest_slices();
    bench::contest_start_up();
  });
}
