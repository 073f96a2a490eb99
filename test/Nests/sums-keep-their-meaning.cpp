// RUN: %check %s --modes reversed,cpu --launches 7

#include "../Kernels/Inputs/Data.h"

[[gnu::noinline]] static void ties(int n, int m) {
  const float *a = numbers<float>(n * m, 0, 99);
  int *at = numbers<int>(2 * n, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    float most = -1, least = 100;
    int last = -1, fromEnd = -1;
    for (int j = 0; j < m; ++j)
      if (a[i * m + j] >= most) {
        most = a[i * m + j];
        last = j;
      }
    for (int j = m - 1; j >= 0; --j)
      if (a[i * m + j] < least) {
        least = a[i * m + j];
        fromEnd = j;
      }
    at[2 * i] = last;
    at[2 * i + 1] = fromEnd;
  }
  print("ties", at, 2 * n);
}

/// One sum is read on its way, one has a floor, and one alternates.
[[gnu::noinline]] static void walks(int n, int m) {
  const int *step = numbers<int>(m * n, -9, 9);
  int *out = numbers<int>(3 * n, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    int height = 0, peak = 0, queue = 0, swing = 0;
    for (int j = 0; j < m; ++j) {
      height += step[j * n + i];
      peak = larger(peak, height);
    }
    for (int j = 0; j < m; ++j)
      queue = larger(queue + step[j * n + i], 0);
    for (int j = 0; j < m; ++j)
      swing = step[j * n + i] - swing;
    out[3 * i] = peak;
    out[3 * i + 1] = queue;
    out[3 * i + 2] = swing;
  }
  print("walks", out, 3 * n);
}

/// With no terms, `c` is cleared and `e` is not.
[[gnu::noinline]] static void terms(int n, int m, int k) {
  const int *a = numbers<int>(n * k, 1, 9), *b = numbers<int>(k * m, 1, 9);
  int *c = numbers<int>(n * m, 1, 9), *e = numbers<int>(n * m, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    for (int j = 0; j < m; ++j)
      c[i * m + j] = 0;
    for (int p = 0; p < k; ++p)
      for (int j = 0; j < m; ++j) {
        c[i * m + j] += a[i * k + p] * b[p * m + j];
        e[i * m + j] = (p ? e[i * m + j] : 0) + b[p * m + j];
      }
  }
  print("cleared", c, n * m);
  print("kept", e, n * m);
}

/// Multiplying what lies outside the triangle by zero would not remove it.
[[gnu::noinline]] static void poisoned(int n, int m) {
  float *a = numbers<float>(n * n, 1, 9), *b = numbers<float>(n * m, 1, 9),
        *c = numbers<float>(n * m, 1, 9);
  for (int i = 0; i < n; ++i)
    for (int p = i; p < n; ++p)
      a[i * n + p] = __builtin_nanf("");
  b[(n - 2) * m] = __builtin_inff();
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j) {
      float sum = 0;
      for (int p = 0; p < i; ++p)
        sum += a[i * n + p] * b[p * m + j];
      c[i * m + j] = sum;
    }
  int finite = 0;
  for (int at = 0; at < n * m; ++at)
    if (__builtin_isfinite(c[at]))
      ++finite;
    else
      c[at] = -1;
  printf("%d are finite\n", finite);
  print("poisoned", c, n * m);
}

[[gnu::noinline]] static void bytes(int n, int m, int k) {
  const auto *a = numbers<unsigned char>(n * k, 250, 255);
  const auto *b = numbers<signed char>(k * m, -128, -120);
  int *c = numbers<int>(n * m, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int p = 0; p < k; ++p)
      for (int j = 0; j < m; ++j)
        c[i * m + j] += a[i * k + p] * b[p * m + j];
  print("bytes", c, n * m);
}

int main() {
  volatile int zero = 0;
  ties(3 + zero, 40009 + zero);
  walks(3 + zero, 40009 + zero);
  terms(67 + zero, 131 + zero, 9 + zero);
  terms(67 + zero, 131 + zero, zero);
  terms(67 + zero, 131 + zero, 1 + zero);
  poisoned(131 + zero, 67 + zero);
  bytes(67 + zero, 131 + zero, 35 + zero);
}
