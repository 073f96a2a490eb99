// Inner loops with a maximum or a maths function, which a CPU runs on vectors.
// RUN: %check %s --modes cpu

#include "Inputs/Data.h"

#include <cmath>

/// The first zero stays, and a NaN stays only if it comes first.
[[gnu::noinline]] static void maxima(int n) {
  constexpr int rows = 5;
  float *a = numbers<float>(rows * n, -99, -1), top[rows];
  a[14] = 0.0F, a[19] = -0.0F;
  a[n + 14] = -0.0F, a[n + 19] = 0.0F;
  a[2 * n] = a[3 * n + 20] = NAN;
  a[5 * n - 1] = 7;
  [[tornado::parallel]] for (int r = 0; r < rows; ++r) {
    float most = a[r * n];
    for (int c = 1; c < n; ++c)
      most = larger(most, a[r * n + c]);
    top[r] = most;
  }
  for (const float most : top)
    printf("%g\n", most);
}

/// These two pass over a NaN wherever it stands.
template <typename Real>
[[gnu::noinline]] static void bounds(int n) {
  constexpr int rows = 3;
  Real *a = numbers<Real>(rows * n, -99, 99), spans[rows], clipped[rows];
  a[0] = a[n + 20] = a[3 * n - 1] = NAN;
  [[tornado::parallel]] for (int r = 0; r < rows; ++r) {
    Real most = a[r * n], least = a[r * n], lowest = 5;
    for (int c = 0; c < n; ++c) {
      most = std::fmax(most, std::fabs(a[r * n + c]));
      least = std::fmin(least, a[r * n + c]);
    }
    for (int c = 0; c < n; ++c) {
      const Real value = a[r * n + c];
      lowest = smaller(lowest, !(value >= -50) ? -value : value);
    }
    spans[r] = most - least, clipped[r] = lowest;
  }
  for (int r = 0; r < rows; ++r)
    printf("%g %g\n", spans[r], clipped[r]);
}

[[gnu::noinline]] static void tails(int rows, int n) {
  float *x = numbers<float>(rows * n, 0, 0),
        *y = numbers<float>(rows * n, 1, 9);
  for (int at = 0; at < rows * n; ++at)
    x[at] = -5 + 14.1F * static_cast<float>(at) / static_cast<float>(rows * n);
  x[1] = INFINITY, x[2] = -INFINITY, x[3] = NAN, x[4] = 11;
  [[tornado::parallel]] for (int r = 0; r < rows; ++r)
    for (int c = 0; c < n; ++c)
      y[r * n + c] = std::erfc(x[r * n + c]);
  int far = 0;
  for (int at = 5; at < rows * n; ++at)
    far += !(std::abs(y[at] / std::erfc(double{x[at]}) - 1) < 6 * 0x1p-23);
  printf("%d %g %g %d %g\n", far, y[1], y[2], std::isnan(y[3]), y[4]);
}

/// The second loop reads what the first has stored.
[[gnu::noinline]] static void shares(int rows, int n) {
  const float *a = numbers<float>(rows * n, 0, 5);
  float *out = numbers<float>(rows * n, 1, 9);
  [[tornado::parallel]] for (int r = 0; r < rows; ++r) {
    float sum = 0;
    for (int c = 0; c < n; ++c)
      sum += out[r * n + c] = std::rint(std::exp2(a[r * n + c]));
    for (int c = 0; c < n; ++c)
      out[r * n + c] += sum;
  }
  print("shares", out, rows * n);
}

int main(int count, char **) {
  maxima(52 + count);
  bounds<float>(52 + count);
  bounds<double>(52 + count);
  tails(300, 330 + count);
  shares(3, 52 + count);
}
