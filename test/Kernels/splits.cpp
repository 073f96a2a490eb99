// RUN: %simulate split,split_parts,cpu_split_blocks,cpu_split_blocks_parts

#include "Inputs/Data.h"

/// Each operator has another identity.
[[gnu::noinline]] static void longRows(int n, int k) {
  const int *a = numbers<int>(n * k, -9999, -1);
  int *out = numbers<int>(2 * n, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    int sum = 7, most = -10000;
    for (int j = 0; j < k; ++j) {
      sum += a[i * k + j];
      most = larger(most, a[i * k + j]);
    }
    out[2 * i] = sum;
    out[2 * i + 1] = most;
  }
  print("long rows", out, 2 * n);
}

/// The attribute is on the loop that is split.
[[gnu::noinline]] static void longColumns(int n, int k) {
  const float *a = numbers<float>(k * n, 1, 9), *x = numbers<float>(k, 1, 9);
  float *y = numbers<float>(n, 1, 9);
  [[tornado::parallel]] for (int j = 0; j < k; ++j)
    for (int i = 0; i < n; ++i)
      y[i] += a[j * n + i] * x[j];
  print("long columns", y, n);
}

int main() {
  volatile int zero = 0;
  longRows(1 + zero, 32771 + zero);
  longColumns(3 + zero, 4099 + zero);
  longColumns(11 + zero, 515 + zero);
}
