// The device's updates would not be atomic against another host thread's.
// RUN: tornado-cc --openmp-loops -O2 %s -o %t
// RUN: %traffic %t 2>&1 | FileCheck %s
// CHECK: 201000
// CHECK: {{^}}1 launches

#include <cstdio>

int bins[4];

void count(const int *keys) {
#pragma omp parallel for
  for (int i = 0; i < 1000; ++i) {
#pragma omp atomic
    ++bins[keys[i]];
  }
}

int main() {
  static int keys[1000];
  count(keys);
#pragma omp parallel num_threads(2)
  for (int round = 0; round < 100; ++round)
    count(keys);
  std::printf("%d\n", bins[0]);
}
