// RUN: %check %s --opt 0 --opt 2 --modes discrete -- -frounding-math

#include <math.h>
#include <stdio.h>

static float scale(float x, int by) {
  return x < 3 ? x * (float)by + 1 : sqrtf(x);
}

int main(void) {
  float numbers[17];
  [[tornado::parallel]] for (int i = 0; i < 17; ++i)
    numbers[i] = scale((float)i, i);
  printf("%g %g\n", numbers[2], numbers[16]);
}
