#ifndef TORNADO_TEST_NESTS_INPUTS_ROUTES_H
#define TORNADO_TEST_NESTS_INPUTS_ROUTES_H

#include "../../Kernels/Inputs/Data.h"

/// Row and column `k` change only if the way from `k` to itself is negative.
[[gnu::noinline]] inline void relax(int n, int k, int roundTrip) {
  int *d = numbers<int>(n * n, 1, 999);
  d[k * n + k] = roundTrip;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      if (d[i * n + k] + d[k * n + j] < d[i * n + j])
        d[i * n + j] = d[i * n + k] + d[k * n + j];
  print("routes", d, n * n);
}

#endif // TORNADO_TEST_NESTS_INPUTS_ROUTES_H
