#include <string>

#include "benchmarks/pipeline.h"
#include "benchmarks/replays.h"

namespace bench {
namespace {

using cw::overwrite;
using cw::read;
using cw::read_write;

template <class Body>
Pipeline algorithm(Pipeline pipeline, Body body) {
  return pipeline.does(body);
}

constexpr const char* kSolver = R"(
kernel void start(global const float* b, global float* x, global float* r, global float* p) {
  int i = get_global_id(0);
  x[i] = 0;
  r[i] = p[i] = b[i];
}
kernel void laplace(global const float* p, global float* q, int side) {
  int i = get_global_id(0), x = i % side, y = i / side;
  q[i] = 4 * p[i] - (x > 0 ? p[i - 1] : 0) - (x < side - 1 ? p[i + 1] : 0)
                  - (y > 0 ? p[i - side] : 0) - (y < side - 1 ? p[i + side] : 0);
}
kernel void inner(global const float* a, global const float* b, global float* out, local float* sums, int n) {
  int l = get_local_id(0);
  float sum = 0;
  for (int i = l; i < n; i += get_local_size(0)) sum += a[i] * b[i];
  sums[l] = sum;
  for (int reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < reach) sums[l] += sums[l + reach];
  }
  if (l == 0) *out = sums[0];
}
kernel void advance(global const float* rr, global const float* pq, global const float* p,
                    global const float* q, global float* x, global float* r) {
  int i = get_global_id(0);
  float alpha = *rr / *pq;
  x[i] += alpha * p[i];
  r[i] -= alpha * q[i];
}
kernel void turn(global const float* rr, global const float* old_rr, global const float* r, global float* p) {
  int i = get_global_id(0);
  p[i] = r[i] + *rr / *old_rr * p[i];
})";

Pipeline conjugate_gradients(int side) {
  const int n = side * side;
  return algorithm(
      {"conjugate gradients, 40 steps on " + std::to_string(n) + " unknowns",
       kSolver,
       {"start", "laplace", "inner", "advance", "turn"},
       std::vector<std::size_t>(2, n)},
      [=](auto& to, const Stage& stage) {
        const auto vector = [&](const char* name, int size) {
          return to.template scratch<float>(name, size);
        };
        const auto &b = stage.buffers[0], &x = stage.buffers[1];
        const auto r = vector("r", n), p = vector("p", n), q = vector("q", n), pq = vector("pq", 1);
        const std::array rr{vector("rr0", 1), vector("rr1", 1)};
        const cw::Kernel laplace = stage.kernel("laplace"), inner = stage.kernel("inner"),
                         advance = stage.kernel("advance"), turn = stage.kernel("turn");
        const auto dot = [&](const auto& u, const auto& v, const auto& out) {
          to.launch(inner, cw::Range{kGroup}.local(kGroup), read(u), read(v), overwrite(out),
                    cw::local<float>(kGroup), n);
        };
        to.launch(stage.kernel("start"), {n}, read(b), overwrite(x), overwrite(r), overwrite(p));
        dot(r, r, rr[0]);
        for (int step = 0; step < 40; ++step) {
          to.launch(laplace, {n}, read(p), overwrite(q), side);
          dot(p, q, pq);
          to.launch(advance, {n}, read(rr[step % 2]), read(pq), read(p), read(q), read_write(x),
                    read_write(r));
          dot(r, r, rr[1 - step % 2]);
          to.launch(turn, {n}, read(rr[1 - step % 2]), read(rr[step % 2]), read(r), read_write(p));
        }
      });
}

Pipeline elimination(int n) {
  constexpr const char* kSource = R"(
kernel void strengthen(global float* a, int n) { a[get_global_id(0) * (n + 1)] += n; }
kernel void factors(global float* a, int n, int k) { a[get_global_id(0) * n + k] /= a[k * n + k]; }
kernel void eliminate(global float* a, int n, int k) {
  int x = get_global_id(0), y = get_global_id(1);
  a[y * n + x] -= a[y * n + k] * a[k * n + x];
})";
  return algorithm({"LU of a matrix of order " + std::to_string(n),
                    kSource,
                    {"strengthen", "factors", "eliminate"},
                    {std::size_t(n) * n}},
                   [=](auto& to, const Stage& stage) {
                     const auto a = read_write(stage.buffers[0]);
                     const cw::Kernel factors = stage.kernel("factors"),
                                      eliminate = stage.kernel("eliminate");
                     to.launch(stage.kernel("strengthen"), {n}, a, n);
                     for (int k = 0, rest = n - 1; rest > 0; ++k, --rest) {
                       to.launch(factors, cw::Range{rest}.offset(k + 1), a, n, k);
                       to.launch(eliminate, cw::Range{rest, rest}.offset(k + 1, k + 1), a, n, k);
                     }
                   });
}

Pipeline bitonic_sort(int n) {
  constexpr const char* kSource = R"(
kernel void exchange(global float* data, int block, int reach) {
  int i = get_global_id(0), low = 2 * i - (i & (reach - 1));
  float a = data[low], b = data[low + reach];
  if ((a > b) == ((low & block) == 0)) { data[low] = b; data[low + reach] = a; }
})";
  return algorithm(
      {"bitonic sort of " + std::to_string(n), kSource, {"exchange"}, {std::size_t(n)}},
      [=](auto& to, const Stage& stage) {
        const cw::Kernel exchange = stage.kernel("exchange");
        for (int block = 2; block <= n; block *= 2) {
          for (int reach = block / 2; reach > 0; reach /= 2)
            to.launch(exchange, {n / 2}, read_write(stage.buffers[0]), block, reach);
        }
      });
}

Pipeline spectra(int channels, int n) {
  constexpr const char* kSource = R"(
kernel void butterfly(global const float2* in, global float2* out, int span) {
  int i = get_global_id(0), half_size = get_global_size(0), k = i & (span - 1);
  float cosine, sine = sincos(-M_PI_F * k / span, &cosine);
  float2 a = in[i], b = in[i + half_size];
  b = (float2)(b.x * cosine - b.y * sine, b.x * sine + b.y * cosine);
  out[2 * i - k] = a + b;
  out[2 * i - k + span] = a - b;
})";
  return algorithm({std::to_string(channels) + " FFTs of " + std::to_string(n) + " points",
                    kSource,
                    {"butterfly"},
                    std::vector<std::size_t>(2 * channels, 2 * n)},
                   [=](auto& to, const Stage& stage) {
                     const cw::Kernel butterfly = stage.kernel("butterfly");
                     for (int channel = 0; channel < channels; ++channel) {
                       const auto* pair = &stage.buffers[2 * channel];
                       for (int span = 1, from = 0; span < n; span *= 2, from = 1 - from) {
                         to.launch(butterfly, {n / 2}, read(pair[from]), overwrite(pair[1 - from]),
                                   span);
                       }
                     }
                   });
}

Pipeline photo(int side, std::size_t repeats) {
  constexpr const char* kSource = R"(
#define AT (get_global_id(1) * get_global_size(0) + get_global_id(0))
kernel void grey(global const float4* rgba, global float* out) {
  out[AT] = dot(rgba[AT], (float4)(0.3f, 0.59f, 0.11f, 0));
}
kernel void lift(global const float* in, global float* out) { out[AT] = sqrt(in[AT]); }
kernel void smooth(global const float* in, global float* out, int dx, int dy) {
  int x = get_global_id(0), y = get_global_id(1), w = get_global_size(0), h = get_global_size(1);
  float sum = 0;
  for (int k = -2; k <= 2; ++k) sum += in[clamp(y + k * dy, 0, h - 1) * w + clamp(x + k * dx, 0, w - 1)];
  out[AT] = sum / 8;
}
kernel void sharpen(global const float* in, global const float* soft, global float* out) {
  out[AT] = fma(2.0f, in[AT], -soft[AT]);
}
kernel void limit(global const float* in, global float* out) { out[AT] = clamp(in[AT], 0.0f, 1.0f); })";
  const std::size_t n = std::size_t(side) * side;
  return algorithm(
      {"photo filter on " + std::to_string(side) + " squared",
       kSource,
       {"grey", "lift", "smooth", "sharpen", "limit"},
       {4 * n, n},
       repeats},
      [=](auto& to, const Stage& stage) {
        const auto image = [&](const char* name) { return to.template scratch<float>(name, n); };
        const auto plain = image("plain"), lifted = image("lifted"), rows = image("rows"),
                   soft = image("soft"), sharp = image("sharp");
        const cw::Range all{side, side};
        to.launch(stage.kernel("grey"), all, read(stage.buffers[0]), overwrite(plain).per_item());
        to.launch(stage.kernel("lift"), all, read(plain).per_item(), overwrite(lifted).per_item());
        to.launch(stage.kernel("smooth"), all, read(lifted), overwrite(rows).per_item(), 1, 0);
        to.launch(stage.kernel("smooth"), all, read(rows), overwrite(soft).per_item(), 0, 1);
        to.launch(stage.kernel("sharpen"), all, read(lifted).per_item(), read(soft).per_item(),
                  overwrite(sharp).per_item());
        to.launch(stage.kernel("limit"), all, read(sharp).per_item(),
                  overwrite(stage.buffers[1]).per_item());
      });
}

}  // namespace

void run_algorithms(void (*hold)(const Pipeline&)) {
  for (const Pipeline& pipeline :
       {conjugate_gradients(32), conjugate_gradients(256), elimination(96), elimination(512),
        bitonic_sort(1 << 12), bitonic_sort(1 << 18), spectra(16, 1024), photo(96, 50),
        photo(2048, 2)}) {
    if (is_selected(pipeline.title)) hold(pipeline);
  }
}

}  // namespace bench
