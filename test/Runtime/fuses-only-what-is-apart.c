// RUN: tornado-cc -O2 --opencl %s -o %t
// RUN: %discrete tornado --threadInfo %t 2>&1 | FileCheck %s --implicit-check-not=_fused

#include <stdio.h>

static int step(int *x, const int *y, int n, int m) {
  int sum = 0;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    x[i] += 1;
  [[tornado::parallel]] for (int i = 0; i < m; ++i)
    sum += x[i] * y[i];
  return sum;
}

int main(void) {
  static int x[1001], y[1000] = {7};
  // CHECK: Task info: step_line{{[0-9]+}}_fused
  // CHECK: Task info: step_line{{[0-9]+}}_fused_finish
  // CHECK: apart 7
  fprintf(stderr, "apart %d\n", step(x, y, 1000, 1000));
  // CHECK: unequal 14
  fprintf(stderr, "unequal %d\n", step(x, y, 1000, 10));
  // CHECK: neighbours 8991
  fprintf(stderr, "neighbours %d\n", step(x, x + 1, 1000, 1000));
}
