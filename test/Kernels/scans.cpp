// RUN: %simulate sums,vector_sums,cpu_sums

#include "Inputs/Data.h"

/// With `skip`, the arrays are not aligned for vectors.
[[gnu::noinline]] static void totals(int n, int skip) {
  const int *a = numbers<int>(n + skip, 1, 99) + skip;
  int *out = numbers<int>(n + skip, 1, 9) + skip, total = 5;
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    total += a[i];
    out[i] = total;
  }
  print("totals", out, n);
  printf("%d\n", total);
}

/// Each operator has another identity.
[[gnu::noinline]] static void records(int n) {
  const int *a = numbers<int>(n, -99999, -1);
  int *highs = numbers<int>(n, 1, 9), high = -100000;
  unsigned *products = numbers<unsigned>(n, 1, 9), product = 3;
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    highs[i] = high;
    high = larger(high, a[i]);
    product *= unsigned(a[i]) | 1;
    products[i] = product;
  }
  print("highs", highs, n);
  print("products", products, n);
}

[[gnu::noinline]] static void compact(int n) {
  const int *a = numbers<int>(n, 1, 99);
  int *kept = numbers<int>(n, 1, 9), count = 0;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    if (a[i] % 3)
      kept[count++] = a[i];
  print("kept", kept, n);
  printf("%d\n", count);
}

int main() {
  totals(9221, 0);
  totals(2309, 1);
  totals(3, 0);
  records(2311);
  compact(1283);
}
