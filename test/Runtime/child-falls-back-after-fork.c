// RUN: tornado-cc -O2 -std=c2x %s -o %t
// RUN: %discrete TORNADO_FALLBACK=warn timeout 60 %t 2>&1 | FileCheck %s
// CHECK: runs on the host: a process cannot use a device after fork()
// CHECK-NEXT: child 198
// CHECK-NEXT: parent 198

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static int numbers[100];

static void step(void) {
  [[tornado::parallel]] for (int i = 0; i < 100; ++i)
    numbers[i] += i;
}

int main(void) {
  step();
  const pid_t child = fork();
  if (child)
    waitpid(child, nullptr, 0);
  step();
  printf("%s %d\n", child ? "parent" : "child", numbers[99]);
}
