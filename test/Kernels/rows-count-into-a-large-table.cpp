// All the tables together are too large for a group's memory.
//
// RUN: %check %s --modes oclgrind --kernels row_tables
// RUN: %check %s --modes oclgrind --kernels plain -- -DLENGTH=300

#include "Inputs/Data.h"

#ifndef LENGTH
#define LENGTH 2100
#endif

int main(int argc, char **) {
  // The later words lie outside a row's window.
  const int n = 4 * argc, k = LENGTH * argc, words = 2500 * argc;
  const int *text = numbers<int>(n * k, 0, words - 1);
  int *counts = numbers<int>(n * words, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    for (int word = 0; word < words; ++word)
      counts[i * words + word] = 0;
    for (int j = 0; j < k; ++j)
      ++counts[i * words + text[i * k + j]];
  }
  print("counts", counts, n * words);
}
