// The table is too large for a group's memory, and each update still gets a thread.
// RUN: %check %s --modes oclgrind
// RUN: tornado-cc -O2 -std=c++20 --opencl %s -o %t
// RUN: %discrete TORNADO_THREAD_INFO=1 %t 2>&1 | FileCheck %s

// CHECK: Task info: main_{{.*}}_distributed2_plain

#include "Inputs/Data.h"

int main(int argc, char **) {
  const int n = 40 * argc, k = 2000 * argc;
  const unsigned char *text = numbers<unsigned char>(n * k, 0, 255);
  int *counts = numbers<int>(n * 256, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    for (int letter = 0; letter < 256; ++letter)
      counts[i * 256 + letter] = 0;
    for (int j = 0; j < k; ++j)
      ++counts[i * 256 + text[i * k + j]];
  }
  print("counts", counts, n * 256);
}
