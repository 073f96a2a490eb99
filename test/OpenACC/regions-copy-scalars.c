// RUN: tornado-cc --openacc-loops -O1 %s -o %t && %discrete %t | FileCheck %s
// CHECK: 1 2 30 18

#include <stdio.h>

int main(void) {
  int unnamed = 1, first = 2, copied = 3, out[10];
  for (int i = 0; i < 10; ++i) {
    out[i] = 0;
  }
#pragma acc parallel firstprivate(first) copy(copied)
  {
    unnamed = 10;
    first *= 4;
    copied = 30;
#pragma acc loop
    for (int i = 0; i < 10; ++i)
      out[i] = unnamed + first + i;
  }
  printf("%d %d %d %d\n", unnamed, first, copied, out[0]);
}
