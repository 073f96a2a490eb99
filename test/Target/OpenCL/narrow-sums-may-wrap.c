// NVIDIA's optimiser derives neighbouring addresses from a sum that it takes not to wrap.
// RUN: tornado-cc -O2 --emit=opencl %s | FileCheck %s
// RUN: %check %s
// CHECK: opaque({{.*}}shift{{.*}}24

#include <stdio.h>

static long ring[4][256], seen[200];

int main(int count, char **words) {
  (void)words;
  const int length = 127 + count, shift = 1 + count;
  [[tornado::parallel]] for (int i = 0; i < 4; ++i)
    for (int j = 0; j < length; ++j)
      ring[i][(signed char)(j + shift) + 128] = i + j + 1;
  [[tornado::parallel]] for (long i = 0; i < 200; ++i) {
    const signed char place = (signed char)(i + shift);
    seen[i] =
        ring[1][place + 128] + 3 * ring[1][(signed char)(place + 1) + 128];
  }
  printf("%ld %ld %ld %ld\n", ring[0][0], ring[3][1], seen[125], seen[126]);
}
