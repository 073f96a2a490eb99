// NVIDIA's assembler loses a sign when it joins two minima of negated values.
// RUN: tornado-cc -std=c2x -O2 --emit=ptx %s \
// RUN:   | FileCheck %s --check-prefix=PTX --implicit-check-not=neg.s32
// RUN: tornado-cc -std=c2x -O2 --emit=opencl %s | FileCheck %s --check-prefix=CL
// RUN: %check %s
// PTX: not.b32
// CL: = {{.*}}opaque(

#include <stdio.h>

static int a[300], b[300], least[300];

int main(void) {
  for (int i = 0; i < 300; ++i)
    a[i] = i * 37 % 101 - 50, b[i] = i * 11 % 89 - 40, least[i] = i % 7;
  [[tornado::parallel]] for (int i = 0; i < 300; ++i) {
    const int first = -a[i] < least[i] ? -a[i] : least[i];
    least[i] = -b[i] < first ? -b[i] : first;
  }
  for (int i = 0; i < 300; ++i)
    printf("%d\n", least[i]);
}
