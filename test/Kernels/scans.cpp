// RUN: %simulate sums,vector_sums,cpu_sums
// Only PTX takes one pass unless that is forced.
// RUN: env TORNADO_VARIANT=0 %check %s --modes oclgrind --kernels look_back,look_back_reset
// PoCL's optimiser gets its barrier in a branch wrong.
// RUN: env TORNADO_VARIANT=0 POCL_WORK_GROUP_METHOD=loops POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable \
// RUN:   %check %s --modes discrete -- -DLONG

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

/// A group posts such a sum as two words.
[[gnu::noinline]] static void wideTotals(int n) {
  const int *a = numbers<int>(n, -99999, 999);
  long *out = numbers<long>(n, 1, 9), total = 0;
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    out[i] = total;
    total += a[i] * 65537L;
  }
  print("wide totals", out, n);
}

/// Several totals, in more stretches than a reduction would have groups.
[[gnu::noinline]] static void partition(int n) {
  const int *a = numbers<int>(n, 1, 99);
  int *low = numbers<int>(n, 1, 9), *high = numbers<int>(n, 1, 9), lows = 0,
      highs = 0;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    if (a[i] < 30)
      low[lows++] = i;
    else
      high[highs++] = i;
  print("low", low, n);
  print("high", high, n);
}

int main() {
  partition(5001);
#ifdef LONG
  // More than two blocks of groups.
  totals(2'200'003, 0);
  wideTotals(2'200'003);
#endif
  wideTotals(4101);
  totals(9221, 0);
  totals(2309, 1);
  totals(3, 0);
  records(2311);
  compact(1283);
}
