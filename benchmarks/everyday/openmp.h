// The loops of loops.h, with `omp parallel for` in place of the outermost
// attribute, and `omp simd` where it is valid and pays.
//
// Clang applies `omp simd` only to an innermost loop. Where it belongs further
// out, that loop is moved inside. No loop is tiled.

#ifndef TORNADO_BENCHMARKS_EVERYDAY_OPENMP_H
#define TORNADO_BENCHMARKS_EVERYDAY_OPENMP_H

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

namespace everyday {

using Floats = std::vector<float>;

template <typename Sum, typename In>
Sum dot(const In *a, const In *b, std::size_t n) {
  Sum s = 0;
#pragma omp simd reduction(+ : s)
  for (std::size_t k = 0; k < n; ++k)
    s += Sum(a[k]) * Sum(b[k]);
  return s;
}

inline void addScaled(float *sums, const float *row, float factor, int n) {
#pragma omp simd
  for (int j = 0; j < n; ++j)
    sums[j] += factor * row[j];
}

inline void linearLayer(Floats &y, const Floats &x, const Floats &w,
                        const Floats &bias, std::size_t rows, std::size_t in) {
#pragma omp parallel for
  for (std::size_t r = 0; r < rows; ++r)
    for (std::size_t o = 0; o < bias.size(); ++o)
      y[r * bias.size() + o] = bias[o] + dot<float>(&x[r * in], &w[o * in], in);
}

inline void minPlus(int *next, const int *d, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    std::copy_n(d + i * n, n, next + i * n);
    for (int k = 0; k < n; ++k) {
      const int first = d[i * n + k];
#pragma omp simd
      for (int j = 0; j < n; ++j)
        next[i * n + j] = std::min(+next[i * n + j], first + d[k * n + j]);
    }
  }
}

inline void columnMeans(double *mean, const double *table, long rows,
                        long cols) {
  std::fill_n(mean, cols, 0.0);
#pragma omp parallel for reduction(+ : mean[ : cols])
  for (long r = 0; r < rows; ++r)
#pragma omp simd
    for (long c = 0; c < cols; ++c)
      mean[c] += table[r * cols + c];
  for (long c = 0; c < cols; ++c)
    mean[c] /= rows;
}

inline void layerNorm(std::span<float> x, std::span<const float> gain) {
  const std::size_t w = gain.size();
#pragma omp parallel for
  for (std::size_t r = 0; r < x.size() / w; ++r) {
    float *row = &x[r * w], mean = 0, variance = 0;
#pragma omp simd reduction(+ : mean)
    for (std::size_t c = 0; c < w; ++c)
      mean += row[c] / w;
#pragma omp simd reduction(+ : variance)
    for (std::size_t c = 0; c < w; ++c)
      variance += (row[c] - mean) * (row[c] - mean);
#pragma omp simd
    for (std::size_t c = 0; c < w; ++c)
      row[c] = gain[c] * (row[c] - mean) / std::sqrt(variance / w + 1e-5F);
  }
}

inline void laplaceOuter(double *out, const double *in, int n) {
#pragma omp parallel for collapse(2)
  for (int z = 1; z < n - 1; ++z)
    for (int y = 1; y < n - 1; ++y)
#pragma omp simd
      for (int x = 1; x < n - 1; ++x) {
        const long plane = long{n} * n, p = z * plane + long{y} * n + x;
        out[p] =
            0.4 * in[p] + 0.1 * (in[p - 1] + in[p + 1] + in[p - n] + in[p + n] +
                                 in[p - plane] + in[p + plane]);
      }
}

inline void heat3d(double *out, const double *in, int n) {
  laplaceOuter(out, in, n);
}

inline void clusterSums(std::array<float, 64> &sum, std::array<int, 64> &count,
                        const Floats &x, const std::vector<int> &label) {
  float *sums = sum.data();
  int *counts = count.data();
#pragma omp parallel for reduction(+ : sums[ : 64], counts[ : 64])
  for (std::size_t i = 0; i < x.size(); ++i) {
    sums[label[i]] += x[i];
    ++counts[label[i]];
  }
}

/// Only a block that holds a new best is searched.
inline std::size_t loudest(const Floats &v) {
  constexpr std::size_t block = 1024;
  std::pair<float, long> best{-1, 0};
#pragma omp declare reduction(louder : std::pair<float, long> : omp_out =      \
                                  std::max(omp_out, omp_in))                   \
    initializer(omp_priv = omp_orig)
#pragma omp parallel for reduction(louder : best)
  for (std::size_t first = 0; first < v.size(); first += block) {
    const std::size_t end = std::min(first + block, v.size());
    float top = -1;
#pragma omp simd reduction(max : top)
    for (std::size_t i = first; i < end; ++i)
      top = std::fmax(top, std::abs(v[i]));
    for (std::size_t i = first; top > best.first; ++i)
      if (std::abs(v[i]) == top)
        best = {top, -static_cast<long>(i)};
  }
  return -best.second;
}

template <typename In, typename Sum>
void product(Sum *c, const In *a, const In *b, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      c[i * n + j] = dot<Sum>(a + i * n, b + j * n, n);
}

inline void batchedProduct(float *c, const float *a, const float *b, int count,
                           int n) {
#pragma omp parallel for
  for (int row = 0; row < count * n; ++row) {
    std::fill_n(c + row * n, n, 0.0F);
    for (int k = 0; k < n; ++k)
      addScaled(c + row * n, b + (row / n * n + k) * n, a[row * n + k], n);
  }
}

inline void productByRows(float *c, const float *a, const float *b, int n) {
  batchedProduct(c, a, b, 1, n);
}

inline void productOuter(float *c, const float *a, const float *b, int n) {
  batchedProduct(c, a, b, 1, n);
}

inline void convLayer(float *out, const float *in, const float *w, int images,
                      int channels, int side) {
#pragma omp parallel for collapse(3)
  for (int m = 0; m < images; ++m)
    for (int o = 0; o < channels; ++o)
      for (int y = 0; y < side; ++y) {
        float *sums = out + ((m * channels + o) * side + y) * side;
        std::fill_n(sums, side, 0.0F);
        for (int c = 0; c < channels; ++c)
          for (int u = y == 0; u < 3 - (y == side - 1); ++u)
            for (int v = 0; v < 3; ++v)
              addScaled(sums + (v == 0),
                        in + ((m * channels + c) * side + y + u - 1) * side +
                            (v == 2),
                        w[((o * channels + c) * 3 + u) * 3 + v],
                        side - (v != 1));
#pragma omp simd
        for (int x = 0; x < side; ++x)
          sums[x] = std::fmax(sums[x], 0.0F);
      }
}

inline void attention(float *out, float *score, const float *q, const float *k,
                      const float *v, int heads, int length, int width) {
#pragma omp parallel for collapse(2)
  for (int h = 0; h < heads; ++h)
    for (int t = 0; t < length; ++t) {
      float *row = score + (long{h} * length + t) * length,
            *mix = out + (h * length + t) * width, top = -1e30F, sum = 0;
      for (int s = 0; s <= t; ++s) {
        row[s] = dot<float>(q + (h * length + t) * width,
                            k + (h * length + s) * width, width) /
                 std::sqrt(static_cast<float>(width));
        top = std::max(top, row[s]);
      }
#pragma omp simd reduction(+ : sum)
      for (int s = 0; s <= t; ++s)
        sum += row[s] = std::exp(row[s] - top);
      std::fill_n(mix, width, 0.0F);
      for (int s = 0; s <= t; ++s)
        addScaled(mix, v + (h * length + s) * width, row[s], width);
#pragma omp simd
      for (int d = 0; d < width; ++d)
        mix[d] /= sum;
    }
}

struct Particle {
  float x, y, z, vx, vy, vz, age;
};

inline void drift(std::span<Particle> all, float dt) {
#pragma omp parallel for
  for (Particle &p : all) {
    p.vz -= 9.8F * dt;
    p.x += p.vx * dt, p.y += p.vy * dt, p.z += p.vz * dt, p.age += dt;
  }
}

inline void toGrey(unsigned char *grey, const unsigned char *rgb,
                   std::size_t n) {
#pragma omp parallel for simd firstprivate(grey, rgb)
  for (std::size_t i = 0; i < n; ++i)
    grey[i] =
        (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}

inline void nearestCentre(int *label, const float *point, const float *centre,
                          int n, int centres, int width) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    float best = 1e30F;
    for (int c = 0; c < centres; ++c) {
      float d = 0;
#pragma omp simd reduction(+ : d)
      for (int f = 0; f < width; ++f)
        d += (point[i * width + f] - centre[c * width + f]) *
             (point[i * width + f] - centre[c * width + f]);
      if (d < best)
        best = d, label[i] = c;
    }
  }
}

inline void transposedTimes(float *y, const float *a, const float *x, int n) {
#pragma omp parallel for reduction(+ : y[ : n])
  for (int r = 0; r < n; ++r)
    addScaled(y, a + r * n, x[r], n);
}

inline void rowTotals(float *out, const float *in, int rows, int cols) {
#pragma omp parallel for
  for (int r = 0; r < rows; ++r) {
    float s = 0;
    for (int c = 0; c < cols; ++c)
      out[r * cols + c] = s += in[r * cols + c];
  }
}

inline void skewedRows(float *y, const int *start, const int *column,
                       const float *x, int rows) {
#pragma omp parallel for schedule(dynamic, 256)
  for (int r = 0; r < rows; ++r) {
    float s = 0;
#pragma omp simd reduction(+ : s)
    for (int e = start[r]; e < start[r + 1]; ++e)
      s += x[column[e]];
    y[r] = s;
  }
}

inline void nestedRows(std::vector<Floats> &out,
                       const std::vector<Floats> &in) {
#pragma omp parallel for
  for (std::size_t y = 1; y < in.size() - 1; ++y) {
    const float *above = in[y - 1].data(), *row = in[y].data(),
                *below = in[y + 1].data();
    float *result = out[y].data();
#pragma omp simd
    for (std::size_t x = 1; x < in[0].size() - 1; ++x)
      result[x] = 0.25F * (above[x] + below[x] + row[x - 1] + row[x + 1]);
  }
}

inline void gram(double *g, const double *a, int n) {
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < n; ++i)
    for (int j = 0; j <= i; ++j)
      g[i * n + j] = dot<double>(a + i * n, a + j * n, n);
}

} // namespace everyday

#endif // TORNADO_BENCHMARKS_EVERYDAY_OPENMP_H
