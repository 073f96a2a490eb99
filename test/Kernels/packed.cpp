// RUN: env TORNADO_VARIANT=0 %check %s --modes oclgrind,oclgrind-cpu \
// RUN:   --kernels packed,packed_columns,packed_rows \
// RUN:   --kernels cpu_packed,cpu_packed_columns,cpu_packed_rows -- -DSMALL
// RUN: env TORNADO_VARIANT=0 %check %s --modes discrete,reversed,cpu

#include "Inputs/Data.h"

#include <cmath>

/// With a side of 1, most weights are never read.
[[gnu::noinline]] static void convolve(int images, int inputs, int outputs,
                                       int side, float corner) {
  const int pixels = side * side;
  const float *in = numbers<float>(images * inputs * pixels, -9, 9);
  float *w = numbers<float>(outputs * inputs * 9, -9, 9),
        *out = numbers<float>(images * outputs * pixels, 1, 9);
  w[0] = corner;
  [[tornado::parallel]] for (int m = 0; m < images; ++m)
    for (int o = 0; o < outputs; ++o)
      for (int y = 0; y < side; ++y)
        for (int x = 0; x < side; ++x) {
          float sum = 0;
          for (int c = 0; c < inputs; ++c)
            for (int u = 0; u < 3; ++u)
              for (int v = 0; v < 3; ++v) {
                const int row = y + u - 1, column = x + v - 1;
                if (row >= 0 && row < side && column >= 0 && column < side)
                  sum += in[((m * inputs + c) * side + row) * side + column] *
                         w[((o * inputs + c) * 3 + u) * 3 + v];
              }
          out[((m * outputs + o) * side + y) * side + x] =
              std::isfinite(sum) ? sum : -1e6F;
        }
  print("convolution", out, images * outputs * pixels);
}

#ifndef SMALL
/// Where every step is skipped, a sum keeps the sign of its zero.
[[gnu::noinline]] static void keepSigns(int n, int m, int blocks, int k) {
  const float *a = numbers<float>(n * blocks * k, 1, 9),
              *b = numbers<float>(blocks * k * m, 1, 9);
  const int *isLive = numbers<int>(n, 0, 1);
  float *c = numbers<float>(n * m, 0, 0);
  for (int at = 0; at < n * m; at += 2)
    c[at] = -0.0F;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j) {
      float sum = c[i * m + j];
      for (int q = 0; q < blocks; ++q)
        for (int p = 0; p < k; ++p)
          if (isLive[i] > q)
            sum += a[(i * blocks + q) * k + p] * b[(q * k + p) * m + j];
      c[i * m + j] = sum;
    }
  for (int at = 0; at < n * m; ++at)
    c[at] += std::signbit(c[at]) ? -1 : 1;
  print("signs", c, n * m);
}
#endif

int main() {
#ifdef SMALL
  convolve(1, 2, 5, 5, INFINITY);
#else
  convolve(3, 7, 70, 9, 3);
  convolve(2, 3, 17, 6, INFINITY);
  convolve(20, 2, 18, 1, NAN);
  keepSigns(35, 131, 3, 7);
#endif
}
