// Only a person at a terminal is told.
// RUN: tornado-cc -O2 %s -o %t
// RUN: %discrete PROBE_SLOW_BUILD=1 %python -c \
// RUN:   "import pty, sys; pty.spawn(sys.argv[1])" %t </dev/null | FileCheck %s
// RUN: %discrete PROBE_SLOW_BUILD=1 %t 2>&1 | FileCheck %s --check-prefix=PIPE
// CHECK: tornado: note: the device's driver is still compiling a kernel
// PIPE-NOT: tornado

#include <stdio.h>

int main(void) {
  static int squares[100];
  [[tornado::parallel]]
  for (int i = 0; i < 100; ++i)
    squares[i] = i * i;
  // CHECK: 81
  // PIPE: 81
  printf("%d\n", squares[9]);
}
