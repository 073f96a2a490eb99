// The host waits for a result, so a short loop that has one never earns a
// launch, however often it runs.
// RUN: tornado-cc -O2 %s -o %t
// RUN: %discrete tornado --offload auto --summary %t 2>&1 | FileCheck %s
// ON-GPU: none

// CHECK-DAG: total 1800000
// CHECK-DAG: launches: 1;
// CHECK-DAG: runs left to the host: 200

#include <stdio.h>

static int many[1000000], some[9000];

int main(void) {
  [[tornado::parallel]] for (int i = 0; i < 1000000; ++i)
    for (int k = 0; k < 200; ++k)
      many[i] += (i + k) % 2 + (i + k + 1) % 2;
  for (int i = 0; i < 9000; ++i)
    some[i] = many[i] / 200;
  int total = 0;
  for (int step = 0; step < 200; ++step) {
    [[tornado::parallel]] for (int i = 0; i < 9000; ++i)
      total += some[i];
  }
  printf("total %d\n", total);
}
