// The loops of loops.h and the heat example, with a pragma in place of the
// outermost attribute.

#include "Contender.h"
#include "heat/Heat.h"

#include <algorithm>
#include <cmath>

namespace tornado::bench {
namespace {

using loops::Body;

void triad(float *a, const float *b, const float *c, float s, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i)
    a[i] = b[i] + s * c[i];
}

void dot(float *result, const float *a, const float *b, int n) {
  float sum = 0;
#pragma omp parallel for reduction(+ : sum)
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
    for (int x = 1; x < n - 1; ++x)
      out[y * n + x] =
          0.2f * (in[y * n + x] + in[y * n + x - 1] + in[y * n + x + 1] +
                  in[(y - 1) * n + x] + in[(y + 1) * n + x]);
}

void blur(std::uint8_t *out, const std::uint8_t *in, const float *filter,
          int rows, int cols, int width) {
#pragma omp parallel for
  for (int r = 0; r < rows; ++r)
    for (int c = 0; c < cols; ++c) {
      float sum = 0;
      for (int u = 0; u < width; ++u)
        for (int v = 0; v < width; ++v) {
          int y = std::clamp(r + u - width / 2, 0, rows - 1),
              x = std::clamp(c + v - width / 2, 0, cols - 1);
          sum += filter[u * width + v] * in[y * cols + x];
        }
      out[r * cols + c] = std::uint8_t(std::min(sum, 255.0f));
    }
}

void gemv(float *y, const float *a, const float *x, int rows, int cols) {
#pragma omp parallel for
  for (int r = 0; r < rows; ++r) {
    float sum = 0;
    for (int c = 0; c < cols; ++c)
      sum += a[r * cols + c] * x[c];
    y[r] = sum;
  }
}

void sgemm(float *c, const float *a, const float *b, int m, int n, int depth) {
#pragma omp parallel for
  for (int i = 0; i < m; ++i)
    for (int j = 0; j < n; ++j) {
      float sum = 0;
      for (int k = 0; k < depth; ++k)
        sum += a[i * depth + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

void softmax(float *out, const float *in, int rows, int cols) {
#pragma omp parallel for
  for (int r = 0; r < rows; ++r) {
    const float *x = in + r * cols;
    float top = x[0], sum = 0;
    for (int c = 1; c < cols; ++c)
      top = std::max(top, x[c]);
    for (int c = 0; c < cols; ++c)
      sum += std::exp(x[c] - top);
    for (int c = 0; c < cols; ++c)
      out[r * cols + c] = std::exp(x[c] - top) / sum;
  }
}

void spmv(float *y, const int *start, const int *column, const float *value,
          const float *x, int rows) {
#pragma omp parallel for
  for (int r = 0; r < rows; ++r) {
    float sum = 0;
    for (int k = start[r]; k < start[r + 1]; ++k)
      sum += value[k] * x[column[k]];
    y[r] = sum;
  }
}

void nbody(Body *pull, const Body *body, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    Body sum{};
    for (int j = 0; j < n; ++j) {
      float dx = body[j].x - body[i].x, dy = body[j].y - body[i].y,
            dz = body[j].z - body[i].z;
      float inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + 1e-3f);
      float force = body[j].mass * inverse * inverse * inverse;
      sum.x += force * dx, sum.y += force * dy, sum.z += force * dz;
    }
    pull[i] = sum;
  }
}

void blackScholes(float *call, const float *spot, const float *strike,
                  const float *years, float rate, float sigma, int n) {
  auto normal = [](float d) { return 0.5f * std::erfc(-d * 0.70710678f); };
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    float spread = sigma * std::sqrt(years[i]);
    float d = (std::log(spot[i] / strike[i]) +
               (rate + 0.5f * sigma * sigma) * years[i]) /
              spread;
    call[i] = spot[i] * normal(d) -
              strike[i] * std::exp(-rate * years[i]) * normal(d - spread);
  }
}

void cgUpdate(float *result, float *x, float *r, const float *p, const float *q,
              float alpha, int n) {
  float norm = 0;
#pragma omp parallel for
  for (int i = 0; i < n; ++i)
    x[i] += alpha * p[i];
#pragma omp parallel for
  for (int i = 0; i < n; ++i)
    r[i] -= alpha * q[i];
#pragma omp parallel for reduction(+ : norm)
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
