// RUN: %simulate tiled,small_tiles,split_tiles,split_tiles_parts,staged,cpu_blocks \
// RUN:   --kernels narrow_tiles,low_tiles,transposed,small_transposed,finish

#include "Inputs/Data.h"

[[gnu::noinline]] static void multiply(int n, int m, int k) {
  const float *a = numbers<float>(n * k, 1, 9),
              *b = numbers<float>(k * m, 1, 9);
  float *c = numbers<float>(n * m, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) [[tornado::parallel]]
    for (int j = 0; j < m; ++j) {
      float sum = 0;
      for (int p = 0; p < k; ++p)
        sum += a[i * k + p] * b[p * m + j];
      c[i * m + j] = sum;
    }
  print("product", c, n * m);
}

/// Zeros in a tile's padding would win.
[[gnu::noinline]] static void shortestPaths(int n, int m, int k) {
  const long *a = numbers<long>(n * k, 1, 99), *b = numbers<long>(m * k, 1, 99);
  long *c = numbers<long>(n * m, 1, 9), total = 0;
  [[tornado::parallel]] for (int i = 0; i < n; ++i) [[tornado::parallel]]
    for (int j = 0; j < m; ++j) {
      long best = 1000;
      for (int p = 0; p < k; ++p)
        best = smaller(best, a[i * k + p] + b[j * k + p]);
      c[i * m + j] = best;
      total += best;
    }
  print("paths", c, n * m);
  printf("%ld\n", total);
}

[[gnu::noinline]] static void pairs(int n, int k) {
  const unsigned *a = numbers<unsigned>(n, 1, 99),
                 *b = numbers<unsigned>(k, 1, 99);
  unsigned *c = numbers<unsigned>(n, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    unsigned hash = 0;
    for (int j = 0; j < k; ++j)
      hash = hash * 3 + (a[i] ^ b[j]);
    c[i] = hash;
  }
  print("pairs", c, n);
}

[[gnu::noinline]] static void transpose(int n, int m) {
  const int *a = numbers<int>(n * m, 1, 9999);
  int *c = numbers<int>(n * m, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) [[tornado::parallel]]
    for (int j = 0; j < m; ++j)
      c[i * m + j] = a[j * n + i];
  print("transpose", c, n * m);
}

/// A reduction limits the groups, so that one of them takes two tiles.
[[gnu::noinline]] static void transposeMany(int count, int n, int m) {
  const int *a = numbers<int>(count * n * m, 1, 9999);
  int *c = numbers<int>(count * n * m, 1, 9), total = 0;
  [[tornado::parallel]] for (int h = 0; h < count; ++h) [[tornado::parallel]]
    for (int i = 0; i < n; ++i) [[tornado::parallel]]
      for (int j = 0; j < m; ++j)
        total += c[h * n * m + i * m + j] = a[h * n * m + j * n + i];
  print("many", c, count * n * m);
  printf("%d\n", total);
}

/// Its schedule for tensor cores must leave the finishing kernel a whole group.
[[gnu::noinline]] static void productWithTotal(int n) {
  const double *a = numbers<double>(n * n, 1, 9);
  double *c = numbers<double>(n * n, 1, 9), total = 0;
  [[tornado::parallel]] for (int i = 0; i < n; ++i) [[tornado::parallel]]
    for (int j = 0; j < n; ++j) {
      double sum = 0;
      for (int p = 0; p < n; ++p)
        sum += a[i * n + p] * a[j * n + p];
      total += c[i * n + j] = sum;
    }
  printf("%.0f\n", total);
}

int main() {
  productWithTotal(19);
  transposeMany(33, 17, 17);
  multiply(17, 131, 19);
  multiply(129, 33, 9);
  multiply(9, 10, 2070);
  multiply(1030, 7, 18);
  multiply(7, 1030, 18);
  shortestPaths(65, 61, 9);
  pairs(259, 67);
  pairs(65, 515);
  transpose(67, 70);
}
