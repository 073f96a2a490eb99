// Oclgrind's optimiser turns this count into an operation that it cannot run.
// RUN: %check %s --modes oclgrind

#include <stdio.h>

int main(void) {
  int out[6][4] = {0};
  [[tornado::parallel]] for (int i = 0; i < 6; ++i)
    for (unsigned long k = 0; k < 5; ++k)
      for (unsigned long j = k + 1; j < 4; ++j)
        out[i][j] = out[i][j] * 2 + i + (int)k;
  printf("%d %d\n", out[5][3], out[2][1]);
}
