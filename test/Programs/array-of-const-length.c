// C takes such an array as one of variable length.
// RUN: %check %s --opt 0 --opt 2 --launches 1

#include <stdio.h>

static int spread(int seed, int length) {
  int parts[length];
  for (int k = 0; k < length; ++k)
    parts[k] = seed >> k;
  return parts[seed % length];
}

int main(void) {
  const int width = 4;
  static int out[50][6];
  [[tornado::parallel]]
  for (int i = 0; i < 50; ++i)
    for (int j = 0; j < 6; ++j) {
      int sums[width];
      for (int k = 0; k < width; ++k)
        sums[k] = spread(i * j + k, 5);
      out[i][j] = sums[(i + j) % width] + sums[0];
    }
  unsigned hash = 0;
  for (int k = 0; k < 300; ++k)
    hash = hash * 31 + out[k / 6][k % 6];
  printf("%u\n", hash);
}
