// The vector loop of a short row is skipped, and its count wraps around. A check
// that has left the nest must not take that for all of memory.
//
// RUN: %check %s --modes discrete --opt 3 --launches 20 --max-bytes 9000000

#include <stdio.h>

enum { Count = 1 << 20 };
static int field[Count];

static __attribute__((noinline)) void mix(int *restrict to, int rows,
                                          int width) {
  for (int row = 0; row < rows; ++row)
    for (int column = 0; column < width; ++column)
      to[column] = to[column] * 3 % 1000 + row;
}

int main(int count, char **arguments) {
  (void)arguments;
  for (int step = 0; step < 20; ++step) {
    [[tornado::parallel]]
    for (int i = 0; i < Count; ++i)
      field[i] += i % 5;
    mix(field + 100, count + 4, count + 1);
  }
  printf("%d %d %d\n", field[100], field[101], field[Count - 2]);
}
