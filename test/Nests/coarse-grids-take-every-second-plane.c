// An iteration writes two planes of the fine grid, whose sides are known only
// at run time. No row is mistaken for the slice that it owns.
// RUN: %check %s --modes discrete --launches 1

#include <stdio.h>
#include <stdlib.h>

[[gnu::noinline]] static void refine(int *fine, const int *coarse, int side,
                                     int wide) {
  [[tornado::parallel]] for (int z = 0; z < side; ++z)
    for (int y = 0; y < side; ++y)
      for (int x = 0; x < side; ++x) {
        const int value = coarse[(z * side + y) * side + x];
#pragma unroll
        for (int corner = 0; corner < 8; ++corner)
          fine[((2 * z + corner / 4) * wide + 2 * y + corner / 2 % 2) * wide +
               2 * x + corner % 2] += value * (corner + 1);
      }
}

int main(int count, char **arguments) {
  (void)arguments;
  const int side = 8 + count, wide = 2 * side + count;
  int *coarse = calloc(side * side * side, sizeof(int)),
      *fine = calloc(wide * wide * wide, sizeof(int));
  for (int i = 0; i < side * side * side; ++i)
    coarse[i] = i % 17;
  refine(fine, coarse, side, wide);
  long sum = 0;
  for (int i = 0; i < wide * wide * wide; ++i)
    sum += (long)fine[i] * (i % 101);
  printf("%ld\n", sum);
  free(coarse);
  free(fine);
}
