// The benchmark loops, written as a user first writes them. Speed comes from
// the compiler: do not edit them.
#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>

namespace loops {

inline void triad(float *a, const float *b, const float *c, float s, int n) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    a[i] = b[i] + s * c[i];
}

inline float dot(const float *a, const float *b, int n) {
  float sum = 0;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    sum += a[i] * b[i];
  return sum;
}

inline void histogram(unsigned *bins, const std::uint8_t *pixels, int n) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    ++bins[pixels[i]];
}

inline void transpose(float *out, const float *in, int rows, int cols) {
  [[tornado::parallel]] for (int r = 0; r < rows; ++r) [[tornado::parallel]]
    for (int c = 0; c < cols; ++c)
      out[c * rows + r] = in[r * cols + c];
}

inline void jacobi(float *out, const float *in, int n) {
  [[tornado::parallel]] for (int y = 1; y < n - 1; ++y) [[tornado::parallel]]
    for (int x = 1; x < n - 1; ++x)
      out[y * n + x] =
          0.2f * (in[y * n + x] + in[y * n + x - 1] + in[y * n + x + 1] +
                  in[(y - 1) * n + x] + in[(y + 1) * n + x]);
}

inline void blur(std::uint8_t *out, const std::uint8_t *in, const float *filter,
                 int rows, int cols, int width) {
  [[tornado::parallel]] for (int r = 0; r < rows; ++r) [[tornado::parallel]]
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

inline void gemv(float *y, const float *a, const float *x, int rows, int cols) {
  [[tornado::parallel]] for (int r = 0; r < rows; ++r) {
    float sum = 0;
    for (int c = 0; c < cols; ++c)
      sum += a[r * cols + c] * x[c];
    y[r] = sum;
  }
}

inline void sgemm(float *c, const float *a, const float *b, int m, int n,
                  int depth) {
  [[tornado::parallel]] for (int i = 0; i < m; ++i) [[tornado::parallel]]
    for (int j = 0; j < n; ++j) {
      float sum = 0;
      for (int k = 0; k < depth; ++k)
        sum += a[i * depth + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

inline void softmax(float *out, const float *in, int rows, int cols) {
  [[tornado::parallel]] for (int r = 0; r < rows; ++r) {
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

inline void spmv(float *y, const int *start, const int *column,
                 const float *value, const float *x, int rows) {
  [[tornado::parallel]] for (int r = 0; r < rows; ++r) {
    float sum = 0;
    for (int k = start[r]; k < start[r + 1]; ++k)
      sum += value[k] * x[column[k]];
    y[r] = sum;
  }
}

struct Body {
  float x, y, z, mass;
};

inline void nbody(Body *pull, const Body *body, int n) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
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

inline void blackScholes(float *call, const float *spot, const float *strike,
                         const float *years, float rate, float sigma, int n) {
  auto normal = [](float d) { return 0.5f * std::erfc(-d * 0.70710678f); };
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    float spread = sigma * std::sqrt(years[i]);
    float d = (std::log(spot[i] / strike[i]) +
               (rate + 0.5f * sigma * sigma) * years[i]) /
              spread;
    call[i] = spot[i] * normal(d) -
              strike[i] * std::exp(-rate * years[i]) * normal(d - spread);
  }
}

// The update half of a conjugate-gradient step: three loops that one pass over
// memory can serve.
inline float cgUpdate(float *x, float *r, const float *p, const float *q,
                      float alpha, int n) {
  float norm = 0;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    x[i] += alpha * p[i];
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    r[i] -= alpha * q[i];
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    norm += r[i] * r[i];
  return norm;
}

} // namespace loops
