// lastprivate(conditional:) leaves what the last assigning iteration wrote.
// RUN: tornado-cc -O2 --openmp-loops -Werror=backend-plugin %s -o %t
// RUN: %discrete %t | FileCheck %s
// CHECK: 4993
// CHECK-NEXT: -1

#include <stdio.h>

static int lastAbove(int limit) {
  int when = -1;
#pragma omp parallel for lastprivate(conditional : when)
  for (int t = 0; t < 5000; ++t)
    if (t % 4993 == 0 && t > limit)
      when = t;
  return when;
}

int main(void) { printf("%d\n%d\n", lastAbove(-1), lastAbove(6000)); }
