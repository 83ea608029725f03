// The contests of the `pipelines` benchmark.
#pragma once

namespace bench {

void contest_streams();
void contest_round_trips();
void contest_slices();
void contest_start_up();

/// `mix1(in, out)` on 32-bit words, and `bump(data)`.
inline constexpr const char* kPipelineKernels = R"(
#define I get_global_id(0)
kernel void mix1(global const uint* in, global uint* out) { out[I] = in[I] * 2654435761u + 1; }
kernel void bump(global uint* data) { data[I] = 3 * data[I] + 1; })";

}  // namespace bench
