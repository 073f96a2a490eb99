// RUN: %check %s --modes oclgrind --kernels recurrences
// RUN: %check %s --modes discrete,reversed,cpu

#include "Inputs/Data.h"

/// Unless a row is a multiple of 16 bytes, each starts at another alignment.
[[gnu::noinline]] static void smoothRows(int rows, int n, int skip) {
  const int *in = numbers<int>(rows * n + skip, -99, 99) + skip;
  int *out = numbers<int>(rows * n, 1, 9), *ends = numbers<int>(rows, 1, 9);
  [[tornado::parallel]] for (int r = 0; r < rows; ++r) {
    int level = ends[r], before = 0;
    for (int c = 0; c < n; ++c) {
      const int next = (level + before) / 3 + in[r * n + c];
      before = level;
      out[r * n + c] = level = next;
    }
    ends[r] = before;
  }
  print("smooth", out, rows * n);
  print("ends", ends, rows);
}

[[gnu::noinline]] static void hashInPlace(int rows, int n) {
  unsigned char *text = numbers<unsigned char>(rows * n, 0, 255);
  [[tornado::parallel]] for (int r = 0; r < rows; ++r) {
    unsigned hash = r;
    for (int c = 0; c < n; ++c)
      text[r * n + c] = (hash = hash * 31 + text[r * n + c]) >> 3;
  }
  print("hashes", text, rows * n);
}

int main() {
  smoothRows(70, 96, 0);
  smoothRows(5, 101, 0);
  smoothRows(5, 101, 1);
  hashInPlace(9, 133);
}
