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

/// The first of equal values wins, and the second pass needs the first's result.
[[gnu::noinline]] static void columnPasses(int n, int k) {
  const int *a = numbers<int>(k * n, 1, 99);
  int *out = numbers<int>(2 * n, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    int most = 0, where = -1, near = 0;
    for (int j = 0; j < k; ++j)
      if (a[j * n + i] > most)
        most = a[j * n + i], where = j;
    for (int j = 0; j < k; ++j)
      near += a[j * n + i] > most - 9;
    out[2 * i] = where;
    out[2 * i + 1] = near;
  }
  print("column passes", out, 2 * n);
}

[[gnu::noinline]] static void channelSums(int images, int n, int k) {
  const int *a = numbers<int>(images * n * k, 1, 99);
  int *out = numbers<int>(n, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    int sum = out[i];
    for (int image = 0; image < images; ++image)
      for (int j = 0; j < k; ++j)
        sum += a[(image * n + i) * k + j];
    out[i] = sum;
  }
  print("channel sums", out, n);
}

int main() {
  volatile int zero = 0;
  longRows(1 + zero, 32771 + zero);
  longColumns(3 + zero, 4099 + zero);
  longColumns(11 + zero, 515 + zero);
  columnPasses(3 + zero, 4133 + zero);
  channelSums(19, 2 + zero, 131 + zero);
}
