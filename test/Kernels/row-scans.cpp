// RUN: %check %s --modes oclgrind --kernels teams
// RUN: %check %s --modes discrete,reversed,cpu

#include "Inputs/Data.h"

[[gnu::noinline]] static void alongRows(int rows, int n) {
  const float *in = numbers<float>(rows * n, -9, 9);
  float *out = numbers<float>(rows * n, 1, 9),
        *ends = numbers<float>(rows, 1, 9);
  [[tornado::parallel]] for (int r = 0; r < rows; ++r) {
    float sum = ends[r];
    for (int c = 0; c < n; ++c)
      out[r * n + c] = sum += in[r * n + c];
    ends[r] = sum;
  }
  print("rows", out, rows * n);
  print("ends", ends, rows);
}

/// In place, with the total before each step, and with a second running value.
[[gnu::noinline]] static void downColumns(int n, int columns) {
  int *a = numbers<int>(n * columns, -99, 99),
      *highs = numbers<int>(n * columns, 1, 9);
  [[tornado::parallel]] for (int c = 0; c < columns; ++c) {
    int sum = 7, high = -50;
    for (int r = 0; r < n; ++r) {
      const int own = a[r * columns + c];
      a[r * columns + c] = sum;
      highs[r * columns + c] = high = larger(high, own);
      if (own & 1)
        sum += own;
    }
  }
  print("columns", a, n * columns);
  print("highs", highs, n * columns);
}

int main() {
  alongRows(5, 301);
  alongRows(1, 2500);
  alongRows(9, 16);
  downColumns(150, 11);
}
