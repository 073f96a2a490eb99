// The tests change at each launch, and the indices do not.
// RUN: %check %s --modes discrete,cpu --launches 40
// RUN: tornado-cc -O2 --opencl %s -o %t
// RUN: %discrete tornado --summary %t 2>&1 | FileCheck %s

// CHECK: in gather
// CHECK-NEXT: launches: 20; surveys of addresses: {{[1-4]}}{{;|$}}

#include "../Kernels/Inputs/Data.h"

#include <utility>

#include <sys/mman.h>

constexpr int n = 100003, size = 4096;

[[gnu::noinline]] static void gather(int *next, const int *level,
                                     const int *place, const int *table) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    next[i] = level[i] % 3 ? level[i] + 1 : table[place[i]] + i;
}

/// The indices that the test rules out lead outside the table.
[[gnu::noinline]] static void guarded(int *next, const int *level,
                                      const int *place, const int *table,
                                      int limit) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    next[i] =
        level[i] + (level[i] % 2 && place[i] < limit ? table[place[i]] : 1);
}

int main() {
  int *level = numbers<int>(n, 0, 99), *next = numbers<int>(n, 0, 99);
  const int *near = numbers<int>(n, 0, size - 1),
            *far = numbers<int>(n, 0, size + 999);
  auto *table = static_cast<int *>(mmap(nullptr, 2 * size * sizeof(int),
                                        PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(table + size, size * sizeof(int), PROT_NONE);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    level[i] += near[i] + far[i];
  [[tornado::parallel]] for (int i = 0; i < size; ++i)
    table[i] = i * 7 % 101;
  for (int round = 0; round < 20; ++round) {
    gather(next, level, near, table);
    std::swap(next, level);
  }
  for (int round = 0; round < 20; ++round) {
    guarded(next, level, far, table, size);
    std::swap(next, level);
  }
  print("levels", level, n);
}
