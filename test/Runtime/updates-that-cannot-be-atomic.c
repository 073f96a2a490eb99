// RUN: tornado-cc -std=c2x -O2 %s -o %t
// RUN: %discrete %t | FileCheck %s --check-prefix=DISTINCT
// RUN: %discrete TORNADO_FALLBACK=warn %t collide 2>&1 | FileCheck %s
// DISTINCT: 5 0 10
// CHECK: changes an element of '{{depth|owner}}' that another uses
// CHECK-NOT: warning
// CHECK: 999 999 2500

#include <stdio.h>

int main(int count, char **) {
  static int key[1000], owner[1000], next[1000], out[1000], sum[1000];
  static float depth[1000];
  for (int i = 0; i < 1000; ++i)
    key[i] = count == 1 ? i : 5;
  [[tornado::parallel]] for (int i = 0; i < 1000; ++i) {
    const int at = key[i];
    const float z = (float)i;
    if (z > depth[at]) {
      depth[at] = z;
      owner[at] = i;
    }
  }
  [[tornado::parallel]] for (int i = 0; i < 1000; ++i)
    out[next[key[i]]++ + (count == 1 ? i : 0)] = i;
  // This one can be, once the inner loop sums from zero.
  [[tornado::parallel]] for (int i = 0; i < 1000; ++i) {
    const int at = key[i];
    int total = sum[at];
    for (int j = 0; j <= i % 2; ++j)
      total += (count == 1 ? 5 : 1) + j * (count - 1) * 2;
    sum[at] = total;
  }
  printf("%d %d %d\n", owner[5], out[count == 1 ? 0 : 999], sum[5]);
}
