// The loops of loops.h and the heat example, with a pragma in place of the
// outermost attribute, and `omp simd` where it is valid and pays.
//
// Clang applies `omp simd` only to an innermost loop. Where it belongs further
// out, that loop is moved inside, which keeps the order of each sum.

#include "Contender.h"
#include "heat/Heat.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace tornado::bench {

// libmvec has erfcf, but Clang's table for -fveclib does not.
#if defined(__AVX512F__)
using Lanes [[gnu::vector_size(64)]] = float;
Lanes erfcOfLanes(Lanes) asm("_ZGVeN16v_erfcf");
#elif defined(__AVX2__)
using Lanes [[gnu::vector_size(32)]] = float;
Lanes erfcOfLanes(Lanes) asm("_ZGVdN8v_erfcf");
#else
using Lanes [[gnu::vector_size(16)]] = float;
Lanes erfcOfLanes(Lanes) asm("_ZGVbN4v_erfcf");
#endif

namespace {

using loops::Body;

void triad(float *a, const float *b, const float *c, float s, int n) {
#pragma omp parallel for simd
  for (int i = 0; i < n; ++i)
    a[i] = b[i] + s * c[i];
}

void dot(float *result, const float *a, const float *b, int n) {
  float sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
  for (int i = 0; i < n; ++i)
    sum += a[i] * b[i];
  *result = sum;
}

void histogram(unsigned *bins, const std::uint8_t *pixels, int n) {
#pragma omp parallel for reduction(+ : bins[ : 256])
  for (int i = 0; i < n; ++i)
    ++bins[pixels[i]];
}

void transpose(float *out, const float *in, int rows, int cols) {
#pragma omp parallel for
  for (int r = 0; r < rows; ++r)
    for (int c = 0; c < cols; ++c)
      out[c * rows + r] = in[r * cols + c];
}

void jacobi(float *out, const float *in, int n) {
#pragma omp parallel for
  for (int y = 1; y < n - 1; ++y)
#pragma omp simd
    for (int x = 1; x < n - 1; ++x)
      out[y * n + x] =
          0.2f * (in[y * n + x] + in[y * n + x - 1] + in[y * n + x + 1] +
                  in[(y - 1) * n + x] + in[(y + 1) * n + x]);
}

void blur(std::uint8_t *out, const std::uint8_t *in, const float *filter,
          int rows, int cols, int width) {
#pragma omp parallel for
  for (int r = 0; r < rows; ++r) {
    std::vector<float> sums(cols), line(cols + width - 1);
    for (int u = 0; u < width; ++u) {
      // Clamping each row once lets the sums load whole vectors.
      const int y = std::clamp(r + u - width / 2, 0, rows - 1);
      for (int c = 0; c < cols + width - 1; ++c)
        line[c] = in[y * cols + std::clamp(c - width / 2, 0, cols - 1)];
      for (int v = 0; v < width; ++v)
#pragma omp simd
        for (int c = 0; c < cols; ++c)
          sums[c] += filter[u * width + v] * line[c + v];
    }
#pragma omp simd
    for (int c = 0; c < cols; ++c)
      out[r * cols + c] = std::uint8_t(std::min(sums[c], 255.0f));
  }
}

void gemv(float *y, const float *a, const float *x, int rows, int cols) {
#pragma omp parallel for
  for (int r = 0; r < rows; ++r) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int c = 0; c < cols; ++c)
      sum += a[r * cols + c] * x[c];
    y[r] = sum;
  }
}

void sgemm(float *c, const float *a, const float *b, int m, int n, int depth) {
#pragma omp parallel for
  for (int i = 0; i < m; ++i) {
    std::fill_n(c + i * n, n, 0.0f);
    for (int k = 0; k < depth; ++k)
#pragma omp simd
      for (int j = 0; j < n; ++j)
        c[i * n + j] += a[i * depth + k] * b[k * n + j];
  }
}

void softmax(float *out, const float *in, int rows, int cols) {
#pragma omp parallel for
  for (int r = 0; r < rows; ++r) {
    const float *x = in + r * cols;
    float top = x[0], sum = 0;
#pragma omp simd reduction(max : top)
    for (int c = 1; c < cols; ++c)
      top = std::fmax(top, x[c]);
#pragma omp simd reduction(+ : sum)
    for (int c = 0; c < cols; ++c)
      sum += std::exp(x[c] - top);
#pragma omp simd
    for (int c = 0; c < cols; ++c)
      out[r * cols + c] = std::exp(x[c] - top) / sum;
  }
}

void spmv(float *y, const int *start, const int *column, const float *value,
          const float *x, int rows) {
#pragma omp parallel for
  for (int r = 0; r < rows; ++r) {
    float sum = 0;
// `omp simd` would take 32 elements at a time, which no row has.
#pragma clang loop vectorize(enable) interleave_count(1)
    for (int k = start[r]; k < start[r + 1]; ++k)
      sum += value[k] * x[column[k]];
    y[r] = sum;
  }
}

void nbody(Body *pull, const Body *body, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    float x = 0, y = 0, z = 0;
#pragma omp simd reduction(+ : x, y, z)
    for (int j = 0; j < n; ++j) {
      float dx = body[j].x - body[i].x, dy = body[j].y - body[i].y,
            dz = body[j].z - body[i].z;
      float inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + 1e-3f);
      float force = body[j].mass * inverse * inverse * inverse;
      x += force * dx, y += force * dy, z += force * dz;
    }
    pull[i] = {x, y, z, 0};
  }
}

void blackScholes(float *call, const float *spot, const float *strike,
                  const float *years, float rate, float sigma, int n) {
  constexpr int block = 256, lanes = sizeof(Lanes) / sizeof(float);
#pragma omp parallel for
  for (int start = 0; start < n; start += block) {
    const int count = std::min(block, n - start);
    std::array<float, 2 * block> tails{};
#pragma omp simd
    for (int at = 0; at < count; ++at) {
      const int i = start + at;
      float spread = sigma * std::sqrt(years[i]);
      float d = (std::log(spot[i] / strike[i]) +
                 (rate + 0.5f * sigma * sigma) * years[i]) /
                spread;
      tails[at] = -d * 0.70710678f;
      tails[block + at] = -(d - spread) * 0.70710678f;
    }
    for (int at = 0; at < 2 * block; at += lanes) {
      Lanes some;
      std::memcpy(&some, &tails[at], sizeof some);
      some = 0.5f * erfcOfLanes(some);
      std::memcpy(&tails[at], &some, sizeof some);
    }
#pragma omp simd
    for (int at = 0; at < count; ++at) {
      const int i = start + at;
      call[i] = spot[i] * tails[at] -
                strike[i] * std::exp(-rate * years[i]) * tails[block + at];
    }
  }
}

void cgUpdate(float *result, float *x, float *r, const float *p, const float *q,
              float alpha, int n) {
  float norm = 0;
#pragma omp parallel for simd
  for (int i = 0; i < n; ++i)
    x[i] += alpha * p[i];
#pragma omp parallel for simd
  for (int i = 0; i < n; ++i)
    r[i] -= alpha * q[i];
#pragma omp parallel for simd reduction(+ : norm)
  for (int i = 0; i < n; ++i)
    norm += r[i] * r[i];
  *result = norm;
}

/// `parallel for` alone cannot share this loop out.
void scan(std::uint32_t *out, const std::uint32_t *a, int n) {
  std::uint32_t sum = 0;
  for (int i = 0; i < n; ++i) {
    sum += a[i];
    out[i] = sum;
  }
}

template <typename Loop>
auto timed(Loop loop) {
  return [loop](int runs, auto... arguments) {
    Times times(runs);
    for (Milliseconds &time : times)
      time = wallClock([&] { loop(arguments...); });
    return times;
  };
}

class OpenMP final : public Contender {
public:
  OpenMP() {
    loops = {.triad = timed(triad),
             .dot = timed(dot),
             .histogram = timed(histogram),
             .transpose = timed(transpose),
             .jacobi = timed(jacobi),
             .blur = timed(blur),
             .gemv = timed(gemv),
             .sgemm = timed(sgemm),
             .softmax = timed(softmax),
             .spmv = timed(spmv),
             .nbody = timed(nbody),
             .blackScholes = timed(blackScholes),
             .cgUpdate = timed(cgUpdate),
             .scan = timed(scan)};
  }

  void heat(std::vector<float> &now, std::vector<float> &next, int size,
            int steps) override {
    for (int step = 0; step < steps; ++step) {
#pragma omp parallel for
      for (int y = 1; y < size - 1; ++y)
#pragma omp simd
        for (int x = 1; x < size - 1; ++x) {
          const int at = y * size + x;
          const float around =
              now[at - size] + now[at + size] + now[at - 1] + now[at + 1];
          next[at] = now[at] + examples::diffusivity * (around - 4 * now[at]);
        }
      now.swap(next);
    }
  }
};

} // namespace
} // namespace tornado::bench

using namespace tornado::bench;

Contender *tornado_bench_make_peer(const Target & /*target*/) {
  return new OpenMP;
}
