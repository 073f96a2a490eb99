// The remainder must not be computed ahead of its test.
// RUN: %check %s --opt 0 --opt 2
// RUN: tornado-cc -std=c2x -O2 --emit=mlir %s | FileCheck %s
// CHECK: tornado.nest
// CHECK: scf.if
// CHECK-NOT: scf.yield
// CHECK: arith.remsi

#include <stdio.h>

__attribute__((noinline)) static void fill(long *out, long value, int n) {
  [[tornado::parallel]] for (long i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      out[i * n + j] = (i > 0 ? value % i : 1) + j;
}

int main(int count, char **words) {
  long out[16];
  fill(out, 10 + count, 3 + count);
  printf("%ld %ld %ld\n", out[1], out[9], out[15]);
}
