// RUN: %check %s --modes reversed --fall-back must --launches 1
// RUN: tornado-cc -O2 -std=c++20 --opencl %s -o %t
// RUN: %discrete TORNADO_FALLBACK=warn %t 2>&1 >/dev/null | FileCheck %s

#include "../Kernels/Inputs/Data.h"

template <int Copy>
[[gnu::noinline]] static void mix(int *rows, int count, int *work, int filled,
                                  int shift, const int *offsets) {
  [[tornado::parallel]] for (int r = 0; r < count; ++r) {
    for (int i = 0; i < filled; ++i)
      work[i ^ 1] = rows[r * 8 + i];
    for (int i = 0; i < 8; ++i)
      rows[r * 8 + i] = work[i << shift & 7] + offsets[i];
    work[7] = r;
  }
}

int main() {
  int *rows = numbers<int>(800, -9, 9), *work = numbers<int>(8, 1, 9),
      *offsets = numbers<int>(8, 1, 9);
  mix<0>(rows, 100, work, 6, 2, offsets);
  // CHECK: it is not known that each iteration assigns the elements of 'work'
  mix<0>(rows, 100, work, 6, 0, offsets);
  // CHECK: mix<1>{{.*}} runs on the host: {{.*}}work
  mix<1>(rows, 100, work, 8, 0, work);
  print("rows", rows, 800);
  print("work", work, 8);
}
