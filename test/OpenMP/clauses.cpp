// Each loop runs on the device, and gives what OpenMP's threads give.
// RUN: %check %s --opt 0 --opt 2 --launches 15 -- --openmp-loops -fopenmp \
// RUN:   -Wall -Wextra -Wshadow -Werror -Werror=backend-plugin

#include <cstdio>
#include <vector>

constexpr int n = 300;
#define EVERY _Pragma("omp parallel for")
#define DEPTH 2

struct Offset {
  int by = 5;
};

template <typename T>
T total(const std::vector<T> &values) {
  T sum = 0;
#pragma omp parallel for simd reduction(+ : sum) default(none) shared(values)
  for (std::size_t i = 0; i < values.size(); ++i)
    sum += values[i] * T(i % 7);
  return sum;
}

int main(int count, char **) {
  std::vector<long> a(n * n);
  int i = -1, j = -2, t = -3, chunk = 16, last = 0;

#pragma omp parallel for collapse(DEPTH), schedule(dynamic, chunk) private(t)
  for (i = 0; i < n; ++i) {
    for (j = 0; j < n; ++j) {
      t = i * 3 + j;
      a[i * n + j] = t * t % 1001;
    }
  }
  std::printf("%ld, and untouched: %d %d %d\n", total(a), i, j, t);

  const int weights[3] = {1, 2, count};
  int scratch[4] = {9, 9, 9, 9}, factor = 3;
  Offset offset;
#ifdef _OPENMP
#pragma omp parallel for firstprivate(weights, factor, offset) private(        \
        scratch) num_threads(2)
#endif
  for (int k = 0; k < n * n; ++k) {
    for (int at = 0; at < 4; ++at)
      scratch[at] = k + at * weights[at % 3];
    a[k] += scratch[k % 4] * factor + offset.by;
  }
  std::printf("%ld %d\n", total(a), scratch[0]);

  long most = 0, bins[8] = {};
#pragma omp parallel for reduction(max : most) reduction(+ : bins[ : 8])       \
    lastprivate(last)
  for (int k = 0; k < n * n; ++k) {
    if (a[k] > most)
      most = a[k];
    ++bins[a[k] % 8];
    last = int(a[k]);
  }
  std::printf("%ld %ld %d\n", most, bins[3], last);

  if (count > 5)
#pragma omp parallel for private(t)
    for (i = 0; i < n; ++i)
      a[i] = t = 0;
  else
    EVERY for (long &each : a) each /= 2;
  std::printf("%ld\n", total(a));

  long odd = 0;
#pragma omp parallel for
  for (int k = 0; k < n * n; ++k) {
#pragma omp atomic
    bins[a[k] % 8] += 2;
    if (a[k] % 2) {
#pragma omp atomic
      ++odd;
    }
  }
  std::printf("%ld %ld\n", bins[5], odd);

#pragma omp parallel for
#pragma unroll 4
  for (int k = 0; k < n; ++k)
    if (k % 3 == 0)
      switch (k % 2) {
      case 0:
        goto skip;
      default:
        a[k] = [&] { return k % 5 ? 1 : 2; }();
      skip:;
      }
    else
      do
        a[k] /= 2;
      while (a[k] > 9);
#pragma omp parallel for
  for (int y = 0; y < n; ++y)
#pragma omp parallel for private(t)
    for (j = 0; j < n; ++j)
      if ((t = y - j) > 0)
        a[y * n + j] += t;

  // A private variable carries nothing over, though some paths skip it.
#pragma omp parallel for private(t, j)
  for (int k = 0; k < n; ++k) {
    long least = 1 << 30;
    for (j = 0; j < chunk; ++j)
      if (a[n + k * j] < least)
        least = a[n + k * (t = j)];
    a[k] = t;
  }

  std::vector<long> rows(n);
#pragma omp parallel for
  for (int row = 0; row < n; ++row) {
    long sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int k = 0; k < n; ++k)
      sum += a[row * n + k];
    rows[row] = sum;
  }
  std::printf("%ld\n", total(rows));
}
