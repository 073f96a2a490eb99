// Large enough for the variant with several rows per thread, with rows left over.
// RUN: %check %s --modes discrete,oclgrind
// RUN: tornado-cc -std=c2x --emit=opencl %s | FileCheck %s
// CHECK: __kernel void main_line{{[0-9]+}}_rows(

#include <stdio.h>

enum { Rows = 133, Columns = 101 };
static int in[Rows][Columns], out[Rows][Columns];

int main(void) {
  for (int y = 0; y < Rows; ++y)
    for (int x = 0; x < Columns; ++x)
      in[y][x] = y * x % 17;
  long total = 0, check = 0;
  [[tornado::parallel]] for (int y = 1; y < Rows - 1; ++y) [[tornado::parallel]]
    for (int x = 1; x < Columns - 1; ++x) {
      out[y][x] = in[y - 1][x] + 2 * in[y][x] + 3 * in[y + 1][x] - in[y][x - 1];
      total += in[y][x];
    }
  for (int y = 0; y < Rows; ++y)
    for (int x = 0; x < Columns; ++x)
      check += (long)(y + 3 * x) * out[y][x];
  printf("%ld %ld\n", total, check);
}
