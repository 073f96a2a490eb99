// A variable-length array takes only its own device copy with it.
// RUN: %check %s --opt 0 --opt 2 --modes discrete --launches 40 --max-bytes 100000

#include <stdio.h>

enum { N = 10000 };
static int large[N];

[[gnu::noinline]] static int step(int width) {
  int small[width];
  [[tornado::parallel]] for (int i = 0; i < N; ++i)
    large[i] += i % width;
  [[tornado::parallel]] for (int i = 0; i < width; ++i)
    small[i] = large[i];
  return small[0];
}

/// It has the stack that `small` had, where a late write-back would land.
[[gnu::noinline]] static int reuse(int value) {
  int own[64];
  for (int i = 0; i < 64; ++i)
    own[i] = value + i;
  int sum = large[N - 1];
  [[tornado::parallel]] for (int i = 0; i < 64; ++i)
    sum += own[i];
  return sum;
}

int main(void) {
  for (int width = 30; width < 50; ++width)
    printf("%d\n", reuse(step(width)));
}
