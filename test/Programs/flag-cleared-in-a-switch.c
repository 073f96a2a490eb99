// The constant that clears the flag reaches it through branches of its own.
// RUN: %check %s --modes discrete

#include <stdio.h>

int main(int count, char **) {
  int all = 7 * count, last = 0, out[100];
  [[tornado::parallel]] for (int i = 0; i < 100; ++i) {
    if (i % 45 == 1)
      last = i * count;
    all = !(i % 45 == 2) && all;
    out[i] = i;
  }
  printf("%d %d %d\n", all, last, out[99]);
}
