// RUN: tornado-cc -O2 --opencl --openmp-loops %s -o %t
// RUN: env TORNADO_OFFLOAD=auto tornado --threadInfo %t 2>&1 | FileCheck %s
// CHECK: stays on the host
// CHECK: 55

#include <stdio.h>

static int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

int main(void) {
  static int rows[100][8192];
#pragma omp parallel for
  for (int row = 0; row < 100; ++row)
    for (int column = 0; column < 8192; ++column)
      rows[row][column] = fibonacci(column % 11);
  printf("%d\n", rows[99][10]);
}
