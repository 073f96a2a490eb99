// RUN: %check %s --modes discrete,cpu,oclgrind --launches 12 -- --opencl

#include <math.h>
#include <stdio.h>

enum { count = 2500 };
static int in[count], out[2 * count];

static void report(int total) {
  unsigned hash = 0;
  for (int i = 0; i < 2 * count; ++i)
    hash = hash * 31 + out[i];
  printf("%d %u\n", total, hash);
}

int main(void) {
  for (int i = 0; i < count; ++i)
    in[i] = i * 37 % 101 - 40;
  int sum = 5;
  [[tornado::parallel]] for (int i = 0; i < count; ++i) {
    sum += in[i];
    out[i] = sum;
  }
  report(sum);

  int kept = 3;
  [[tornado::parallel]] for (int i = 0; i < count; ++i)
    if (in[i] > 0)
      out[kept++] = i;
  report(kept);

  // The host checks that these places differ.
  kept = 0;
  [[tornado::parallel]] for (int i = 0; i < count; ++i)
    for (int copy = 0; copy < in[i] % 3; ++copy)
      out[kept++] = in[i];
  report(kept);

  // A maths function, of which a CPU has a form for vectors.
  kept = 0;
  [[tornado::parallel]] for (int i = 0; i < count; ++i)
    if (expf(in[i] / 8.0F) > 3)
      out[kept++] = i;
  report(kept);
}
