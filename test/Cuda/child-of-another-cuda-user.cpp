// RUN: %build
// RUN: env TORNADO_FALLBACK=warn timeout 60 %t started 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=HOST,CHECK
// RUN: timeout 60 tornado --ptx %t | FileCheck %s
// HOST:  runs on the host: {{.*}}after fork() from a process that had started CUDA
// CHECK: child 1
// CHECK-NEXT: parent 1

#include "Inputs/Program.h"

#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **) {
  if (count > 1)
    enterPrimaryContext();
  const pid_t child = fork();
  if (child)
    wait(nullptr);
  Ints numbers(100);
  addTo(numbers, 1);
  std::printf("%s %d\n", child ? "parent" : "child", numbers.back());
}
