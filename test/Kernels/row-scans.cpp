// RUN: %check %s --modes oclgrind --kernels teams \
// RUN:   --kernels split_scans,split_scans_sums,split_scans_totals,split_scans_parts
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

/// In place, with a total that only some steps change, and that decides a store.
[[gnu::noinline]] static void fewLongRows(int rows, int n) {
  int *a = numbers<int>(rows * n, -99, 99), *ends = numbers<int>(rows, 1, 9);
  [[tornado::parallel]] for (int r = 0; r < rows; ++r) {
    int sum = ends[r], high = -50;
    for (int c = 0; c < n; ++c) {
      const int own = a[r * n + c];
      high = larger(high, own - 99 + c / 400);
      if (own & 1)
        sum += own;
      if (sum & 2)
        a[r * n + c] = sum + high;
    }
    ends[r] = sum - high;
  }
  print("long rows", a, rows * n);
  print("their ends", ends, rows);
}

int main() {
  fewLongRows(2, 33 * 1024);
  alongRows(1, 33 * 1024 + 1);
  alongRows(5, 301);
  alongRows(1, 2500);
  alongRows(9, 16);
  downColumns(150, 11);
}
