// RUN: %simulate deep_teams
// RUN: tornado-cc -O2 -std=c++20 --emit=opencl %s | FileCheck %s

#include "Inputs/Data.h"

/// Members read what others wrote in the step before, so LLVM must not take the
/// arrays that they write to be theirs alone.
// CHECK: void smooth_{{.*}}_deep_teams(
// CHECK-DAG: __global char *rows_
// CHECK-DAG: __global char *restrict weights_
// CHECK-DAG: __global char *spare_
// CHECK: barrier
[[gnu::noinline]] static void smooth(int n, int k, int steps) {
  unsigned *rows = numbers<unsigned>(n * k, 1, 9),
           *spare = numbers<unsigned>(n * k, 1, 9);
  const unsigned *weights = numbers<unsigned>(k, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int step = 0; step < steps; ++step) {
      for (int j = 1; j < k - 1; ++j)
        spare[i * k + j] =
            rows[i * k + j - 1] * weights[j] + rows[i * k + j + 1];
      for (int j = 1; j < k - 1; ++j)
        rows[i * k + j] = spare[i * k + j];
    }
  print("smooth", rows, n * k);
}

/// The team divides over the rows, whose length shrinks.
// CHECK: void eliminate_{{.*}}_deep_teams(
[[gnu::noinline]] static void eliminate(int n, int m) {
  unsigned *all = numbers<unsigned>(n * m * m, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    unsigned *a = all + i * m * m;
    for (int pivot = 0; pivot < m; ++pivot)
      for (int row = pivot + 1; row < m; ++row) {
        const unsigned factor = a[row * m + pivot] ^ a[pivot * m + pivot];
        for (int j = pivot + 1; j < m; ++j)
          a[row * m + j] -= factor * a[pivot * m + j];
      }
  }
  print("eliminate", all, n * m * m);
}

/// The counts lie in the group's memory, and their updates become atomic.
// CHECK: void countPairs_{{.*}}_deep_teams(
// CHECK: atomic_add
[[gnu::noinline]] static void countPairs(int n, int k) {
  const unsigned char *text = numbers<unsigned char>(n * k, 0, 39);
  int *pairs = numbers<int>(n, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    int counts[40] = {};
    for (int j = 0; j < k; ++j)
      ++counts[text[i * k + j]];
    int sum = 0;
    for (const int count : counts)
      sum += count * (count - 1) / 2;
    pairs[i] = sum;
  }
  print("count pairs", pairs, n);
}

/// Iterations that take different steps have a group each.
// CHECK: reqd_work_group_size(128, 1, 1)
// CHECK-NEXT: #endif
// CHECK-NEXT: void settle_{{.*}}_deep_teams(
[[gnu::noinline]] static void settle(int n, int k) {
  unsigned *rows = numbers<unsigned>(n * k, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int step = 0; step < i % 3; ++step) {
      unsigned sum = 0;
      for (int j = 0; j < k; ++j)
        sum += rows[i * k + j];
      if (sum % 5 == 0)
        break;
      for (int j = 0; j < k; ++j)
        rows[i * k + j] ^= sum;
    }
  print("settle", rows, n * k);
}

int main() {
  smooth(3, 70, 3);
  smooth(2, 9, 0);
  eliminate(3, 21);
  countPairs(3, 300);
  settle(7, 40);
}
