// RUN: tornado-cc -O2 -std=c2x %s -o %t
// RUN: %discrete TORNADO_FALLBACK=warn %t 2>&1 | FileCheck %s
// CHECK: runs on the host: each iteration needs 400000 bytes of private memory
// CHECK-NEXT: {{^}}21

#include <stdio.h>

int main(int count, char **) {
  int out[4];
  [[tornado::parallel]] for (int i = 0; i < 4; ++i) {
    int table[100000];
    for (int k = 0; k < 100000; ++k)
      table[k] = k * i;
    out[i] = table[7 * count];
  }
  printf("%d\n", out[3]);
}
