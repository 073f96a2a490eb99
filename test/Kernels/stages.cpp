// RUN: tornado-cc -O2 -std=c++20 --opencl %s -o %t
// RUN: %discrete TORNADO_THREAD_INFO=1 %t 2>&1 | FileCheck %s
// RUN: %simulate plain --launches 4

#include "Inputs/Data.h"

/// The step and the table pass from stage to stage in temporaries.
// CHECK: Task info: normalize_{{.*}}_distributed
[[gnu::noinline]] static void normalize(int n, int m, int k) {
  const int *a = numbers<int>(n * m, 1, 999);
  int *out = numbers<int>(n * m, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    int table[4] = {}, step = 1;
    for (int p = 0; p < k; ++p)
      table[p % 4] += step = (step * 3 + a[i * m + p]) % 101;
    for (int j = 0; j < m; ++j)
      out[i * m + j] = table[a[i * m + j] % 4] + step;
  }
  print("normalize", out, n * m);
}

/// Each point gets a copy of the row, and the last one's is left behind.
// CHECK: Task info: changeBasis_{{.*}}_{{normal|distributed}}2
[[gnu::noinline]] static void changeBasis(int n, int m, int k) {
  int *a = numbers<int>(n * m * k, 1, 9), *row = numbers<int>(k, 1, 9);
  const int *basis = numbers<int>(k * k, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j) {
      for (int p = 0; p < k; ++p) {
        row[p] = 0;
        for (int q = 0; q < k; ++q)
          row[p] += a[(i * m + j) * k + q] * basis[q * k + p];
      }
      for (int p = 0; p < k; ++p)
        a[(i * m + j) * k + p] = row[p];
    }
  print("points", a, n * m * k);
  print("row", row, k);
}

int main() {
  volatile int zero = 0;
  normalize(3 + zero, 4099 + zero, 37 + zero);
  changeBasis(2 + zero, 67 + zero, 35 + zero);
}
