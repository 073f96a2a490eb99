// The old element is read only on one side of the `&&`, yet the update is atomic.
// RUN: %check %s --opt 0 --opt 2
// RUN: tornado-cc -std=c2x -O2 --emit=opencl %s | FileCheck %s
// CHECK: atomic_cmpxchg

#include <stdio.h>

int main(void) {
  static int key[5000];
  int all[3] = {1, 1, 1};
  for (int i = 0; i < 5000; ++i)
    key[i] = i % 3;
  [[tornado::parallel]] for (int i = 0; i < 5000; ++i) {
    const int bin = key[i];
    all[bin] = i != 2500 && all[bin];
  }
  printf("%d %d %d\n", all[0], all[1], all[2]);
}
