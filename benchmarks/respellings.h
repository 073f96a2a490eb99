// Some of loops.h as other users would write them. Each must be as fast as the
// original.
#pragma once
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace respellings {

/// Columns outermost, and no local sum.
inline void sgemm(float *c, const float *a, const float *b, int m, int n,
                  int depth) {
  [[tornado::parallel]] for (int j = 0; j < n; ++j) [[tornado::parallel]]
    for (int i = 0; i < m; ++i) {
      c[i * n + j] = 0;
      for (int k = 0; k < depth; ++k)
        c[i * n + j] += a[i * depth + k] * b[k * n + j];
    }
}

/// `b` has `n` rows of `depth` elements.
inline void sgemmTransposed(float *c, const float *a, const float *b,
                            std::size_t m, std::size_t n, std::size_t depth) {
  [[tornado::parallel]] for (std::size_t i = 0; i < m; ++i)
      [[tornado::parallel]]
    for (std::size_t j = 0; j < n; ++j) {
      float sum = 0;
      for (std::size_t k = 0; k < depth; ++k)
        sum += a[i * depth + k] * b[j * depth + k];
      c[i * n + j] = sum;
    }
}

inline void gemv(std::vector<float> &y, const std::vector<float> &a,
                 const std::vector<float> &x) {
  [[tornado::parallel]] for (std::size_t r = 0; r < y.size(); ++r) {
    y[r] = 0;
    for (std::size_t c = 0; c < x.size(); ++c)
      y[r] += a[r * x.size() + c] * x[c];
  }
}

inline void transpose(float *out, const float *in, int rows, int cols) {
  [[tornado::parallel]] for (int c = 0; c < cols; ++c) [[tornado::parallel]]
    for (int r = 0; r < rows; ++r)
      out[c * rows + r] = in[r * cols + c];
}

inline void jacobi(std::vector<float> &out, const std::vector<float> &in,
                   std::size_t n) {
  [[tornado::parallel]] for (std::size_t y = 1; y < n - 1; ++y)
      [[tornado::parallel]]
    for (std::size_t x = 1; x < n - 1; ++x)
      out[y * n + x] =
          0.2f * (in[y * n + x] + in[y * n + x - 1] + in[y * n + x + 1] +
                  in[(y - 1) * n + x] + in[(y + 1) * n + x]);
}

inline void softmax(std::vector<float> &out, const std::vector<float> &in,
                    std::size_t rows, std::size_t cols) {
  [[tornado::parallel]] for (std::size_t r = 0; r < rows; ++r) {
    float top = in[r * cols], sum = 0;
    for (std::size_t c = 1; c < cols; ++c)
      top = std::max(top, in[r * cols + c]);
    for (std::size_t c = 0; c < cols; ++c)
      sum += std::exp(in[r * cols + c] - top);
    for (std::size_t c = 0; c < cols; ++c)
      out[r * cols + c] = std::exp(in[r * cols + c] - top) / sum;
  }
}

inline void histogram(std::vector<unsigned> &bins,
                      const std::vector<std::uint8_t> &pixels) {
  [[tornado::parallel]] for (const std::uint8_t pixel : pixels)
    ++bins[pixel];
}

} // namespace respellings
