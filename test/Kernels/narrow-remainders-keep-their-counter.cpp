// With 63 columns, a vectorised loop over narrow data has a long remainder.
// RUN: %check %s --modes cpu
// RUN: env TORNADO_VARIANT=0 %check %s --modes cpu

#include "Inputs/Data.h"

[[gnu::noinline]] static void largestGap(int n, int m, int k) {
  const auto *a = numbers<unsigned short>(n * k, 0, 999),
             *b = numbers<unsigned short>(m * k, 0, 999);
  auto *c = numbers<unsigned short>(n * m, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j) {
      unsigned short most = 0;
      for (int p = 0; p < k; ++p)
        most = larger<unsigned short>(most, a[p * n + i] ^ b[j * k + p]);
      c[i * m + j] = most;
    }
  print("largest gap", c, n * m);
}

int main(int count, char **) { largestGap(32 + count, 62 + count, 2 + count); }
