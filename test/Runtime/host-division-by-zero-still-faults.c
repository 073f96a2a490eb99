// PoCL's own handler would skip the instruction.
// RUN: tornado-cc -O2 -std=c2x %s -o %t
// RUN: %t | FileCheck %s
// REQUIRES: x86_64
// CHECK: the handler ran

#include <signal.h>
#include <unistd.h>

static void report(int) { _exit(write(1, "the handler ran\n", 16) < 0); }

int main(void) {
  signal(SIGFPE, report);
  static int numbers[100];
  [[tornado::parallel]] for (int i = 0; i < 100; ++i)
    numbers[i] = i;
  volatile int zero = numbers[0];
  return 1 + numbers[99] / zero;
}
