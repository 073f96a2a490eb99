// Knowing which bytes were written costs no copy at each step: three fields go
// up and come back, and one goes back once more, as its own baseline.
// RUN: %check %s --modes discrete --launches 150 --max-bytes 1860000

#include "Inputs/Field.h"

static unsigned grid[length], bins[length], marks[length];

int main() {
  for (int step = 0; step < steps; ++step) {
    [[tornado::parallel]] for (int y = 1; y < 255; ++y)
      for (int x = 1; x < 255; ++x)
        grid[y * 256 + x] += x * y + step;
    [[tornado::parallel]] for (int i = 0; i < length; ++i)
      bins[(grid[i] + i) % length] += 1 + marks[i * 7 % length];
    [[tornado::parallel]] for (int i = 0; i < length; ++i)
      if (bins[i] % 3 == 0)
        marks[i] = step;
    printf("%u %u\n", bins[step], marks[step * 99]);
  }
  print(grid);
  print(bins);
  print(marks);
}
