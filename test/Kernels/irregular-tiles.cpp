// RUN: %check %s --modes oclgrind-cpu --kernels cpu_blocks
// RUN: env TORNADO_VARIANT=0 %check %s --modes oclgrind --kernels tiled
// Each loop has both tiles. PoCL need not optimise them.
// RUN: env POCL_WORK_GROUP_METHOD=loops POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable \
// RUN:   TORNADO_VARIANT=1 %check %s --modes reversed
// RUN: tornado-cc -O2 -std=c++20 --emit=opencl %s | FileCheck %s

#include "Inputs/Data.h"

#include <cassert>

// CHECK: void lowerHalf_{{.*}}_tiled(
[[gnu::noinline]] static void lowerHalf(int n, int k) {
  const float *a = numbers<float>(n * k, 1, 9);
  float *c = numbers<float>(n * n, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j <= i; ++j)
      for (int p = 0; p < k; ++p)
        c[i * n + j] += a[i * k + p] * a[j * k + p];
  print("lower half", c, n * n);
}

// CHECK: void upperTimes_{{.*}}_tiled(
[[gnu::noinline]] static void upperTimes(int n, int m) {
  const int *a = numbers<int>(n * n, 1, 9), *b = numbers<int>(n * m, 1, 9);
  int *c = numbers<int>(n * m, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j) {
      int sum = 0;
      for (int p = i; p < n; ++p)
        sum += a[i * n + p] * b[p * m + j];
      c[i * m + j] = sum;
    }
  print("upper times", c, n * m);
}

// CHECK: void bandTimes_{{.*}}_tiled(
[[gnu::noinline]] static void bandTimes(int n, int m, int reach) {
  const int *a = numbers<int>(n * n, 1, 9), *b = numbers<int>(n * m, 1, 9);
  int *c = numbers<int>(n * m, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j) {
      int sum = 0;
      for (int p = 0; p < n; ++p)
        if (p >= i - reach && p <= i + reach)
          sum += a[i * n + p] * b[p * m + j];
      c[i * m + j] = sum;
    }
  print("band times", c, n * m);
}

// CHECK: void asserted_{{.*}}_tiled(
[[gnu::noinline]] static void asserted(int n, int m, int k, int size) {
  const int *a = numbers<int>(n * k, 1, 9), *b = numbers<int>(k * m, 1, 9);
  int *c = numbers<int>(n * m, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j) {
      int sum = 0;
      for (int p = 0; p < k; ++p) {
        assert(i * k + p < size);
        sum += a[i * k + p] * b[p * m + j];
      }
      c[i * m + j] = sum;
    }
  print("asserted", c, n * m);
}

// CHECK: void localArray_{{.*}}_tiled(
[[gnu::noinline]] static void localArray(int n, int m, int k) {
  const int *a = numbers<int>(n * k, 1, 9), *b = numbers<int>(k * m, 1, 9);
  int *c = numbers<int>(n * m, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j) {
      int sum = 0;
      for (int p = 0; p < k; ++p)
        sum += a[i * k + p] * b[p * m + j];
      const int choices[3] = {sum, i - sum, j};
      c[i * m + j] = choices[sum % 3];
    }
  print("local array", c, n * m);
}

/// The rows lie backwards in their block.
static int **rowsOf(int *block, int n, int m) {
  int **rows = static_cast<int **>(malloc(n * sizeof(int *)));
  for (int i = 0; i < n; ++i)
    rows[i] = block + (n - 1 - i) * m;
  return rows;
}

// CHECK: void byRows_{{.*}}_tiled(
[[gnu::noinline]] static void byRows(int n, int m, int k) {
  int *block = numbers<int>(n * m, 1, 9), **c = rowsOf(block, n, m);
  int **a = rowsOf(numbers<int>(n * k, 1, 9), n, k);
  int **b = rowsOf(numbers<int>(k * m, 1, 9), k, m);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int p = 0; p < k; ++p)
      for (int j = 0; j < m; ++j)
        c[i][j] += a[i][p] * b[p][j];
  print("by rows", block, n * m);
}

int main() {
  volatile int zero = 0;
  lowerHalf(131 + zero, 9 + zero);
  upperTimes(35 + zero, 67 + zero);
  bandTimes(37 + zero, 65 + zero, 11 + zero);
  asserted(33 + zero, 67 + zero, 11 + zero, 33 * 11 + zero);
  localArray(33 + zero, 67 + zero, 11 + zero);
  byRows(33 + zero, 67 + zero, 11 + zero);
}
