// RUN: %simulate teams,team_rows,team_tiles,cpu_plain

#include "Inputs/Data.h"

[[gnu::noinline]] static void timesVector(int n, int k) {
  const float *a = numbers<float>(n * k, 1, 9), *x = numbers<float>(k, 1, 9);
  float *y = numbers<float>(n, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    float sum = 5;
    for (int j = 0; j < k; ++j)
      sum += a[i * k + j] * x[j];
    y[i] = sum;
  }
  print("times vector", y, n);
}

/// Each batch has a few rows, and neither side need fill its last tile.
template <typename Element, typename Sum>
[[gnu::noinline]] static void fewRows(int batches, int m, int n, int k) {
  const Element *a = numbers<Element>(batches * m * k, -4, 4),
                *b = numbers<Element>(batches * n * k, -4, 4);
  Sum *c = numbers<Sum>(batches * m * n, 1, 9);
  [[tornado::parallel]] for (int batch = 0; batch < batches; ++batch)
    for (int i = 0; i < m; ++i)
      for (int j = 0; j < n; ++j) {
        Sum sum = c[(batch * m + i) * n + j];
        for (int l = 0; l < k; ++l)
          sum +=
              Sum(a[(batch * m + i) * k + l]) * Sum(b[(batch * n + j) * k + l]);
        c[(batch * m + i) * n + j] = j < i ? -sum : sum;
      }
  print("few rows", c, batches * m * n);
}

/// Each operator has another identity, and the maximum has ties.
[[gnu::noinline]] static void statistics(int n, int k) {
  const int *a = numbers<int>(n * k, -60, -1);
  int *out = numbers<int>(4 * n, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    int most = -99, at = -1, least = 99;
    unsigned product = 7;
    for (int j = 0; j < k; ++j) {
      const int value = a[i * k + j];
      if (value > most) {
        most = value;
        at = j;
      }
      least = smaller(least, -value);
      product *= unsigned(value) | 1;
    }
    out[4 * i] = most;
    out[4 * i + 1] = at;
    out[4 * i + 2] = least;
    out[4 * i + 3] = int(product);
  }
  print("statistics", out, 4 * n);
}

/// A later pass reads what other members of the team wrote.
[[gnu::noinline]] static void passes(int n, int k) {
  int *a = numbers<int>(n * k, 1, 99), *b = numbers<int>(n * k, 1, 9);
  long total = 0;
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    int most = 0, sum = 0;
    for (int j = 0; j < k; ++j)
      most = larger(most, a[i * k + j]);
    for (int j = 0; j < k; ++j)
      sum += a[i * k + j] -= most;
    for (int j = 0; j < k; ++j)
      b[i * k + j] = a[i * k + (k - 1 - j)] + sum;
    total += sum;
  }
  print("passes", b, n * k);
  printf("%ld\n", total);
}

[[gnu::noinline]] static void columns(int n, int k) {
  const int *a = numbers<int>(n * k, 1, 99);
  int *y = numbers<int>(n, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    int sum = 0;
    for (int j = 0; j < k; ++j)
      sum += a[j * n + i];
    y[i] = sum;
  }
  print("columns", y, n);
}

int main() {
  timesVector(19, 131);
  timesVector(3, 1031);
  fewRows<float, float>(2, 3, 45, 131);
  fewRows<float, float>(1, 18, 2, 1040);
  fewRows<signed char, int>(1, 3, 118, 96);
  fewRows<double, double>(1, 2, 237, 70);
  statistics(37, 43);
  statistics(3, 517);
  passes(11, 133);
  columns(13, 261);
}
