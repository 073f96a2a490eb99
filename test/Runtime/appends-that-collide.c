// Most iterations store, and only some move on, so the last store must win.
// RUN: tornado-cc -O2 --opencl %s -o %t
// RUN: %discrete TORNADO_FALLBACK=warn %t 2>&1 | FileCheck %s
// CHECK: runs on the host: one iteration changes an element of 'out'
// CHECK: 100 3 297

#include <stdio.h>

int main(void) {
  static int out[301];
  int kept = 0;
  [[tornado::parallel]] for (int i = 0; i < 300; ++i) {
    if (i != 150)
      out[kept] = i;
    kept += i % 3 == 0;
  }
  printf("%d %d %d\n", kept, out[1], out[99]);
}
