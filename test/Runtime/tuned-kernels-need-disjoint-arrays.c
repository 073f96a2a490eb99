// RUN: tornado-cc -O2 --opencl %s -o %t
// RUN: %discrete tornado --threadInfo %t 2>&1 | FileCheck %s

#include <stdio.h>

static void addRows(int *sums, const int *rows, int n) {
  [[tornado::parallel]] for (int r = 0; r < n; ++r)
    for (int c = 0; c < n; ++c)
      sums[r * n + 1] += rows[r * n + c];
}

int main(void) {
  static int a[64 * 64], b[64 * 64];
  a[0] = a[1] = 1;
  // CHECK: Schedule : several threads share
  // CHECK: apart 2
  addRows(b, a, 64);
  fprintf(stderr, "apart %d\n", b[1]);
  // The sum meets itself in the row.
  // CHECK: Schedule : one iteration to a thread{{$}}
  // CHECK: aliased 4
  addRows(a, a, 64);
  fprintf(stderr, "aliased %d\n", a[1]);
}
