// The work-group has more teams than rows. Between the passes over a row, a
// barrier stands just before the branch that the idle teams do not take.
// RUN: %check %s --modes discrete --launches 1

#include <stdio.h>

enum { side = 13, fields = 5 };
static double flux[side][side][side][fields], state[side][side][side][fields];

[[gnu::noinline]] static void damp(int n) {
  [[tornado::parallel]] for (int z = 1; z <= n; ++z)
    for (int y = 1; y <= n; ++y) {
      for (int x = 1; x <= n; ++x) {
        state[z][y][x][0] += flux[z][y][x + 1][0] - flux[z][y][x - 1][1];
        state[z][y][x][1] += flux[z][y][x + 1][1] - flux[z][y][x - 1][2];
      }
      for (int f = 0; f < fields; ++f) {
        state[z][y][1][f] -= flux[z][y][2][f];
        state[z][y][2][f] -= flux[z][y][3][f];
      }
      for (int x = 3; x <= n - 2; ++x)
        for (int f = 0; f < fields; ++f)
          state[z][y][x][f] -= flux[z][y][x - 2][f];
      for (int f = 0; f < fields; ++f) {
        state[z][y][n - 1][f] -= flux[z][y][n][f];
        state[z][y][n][f] -= flux[z][y][n - 1][f];
      }
    }
}

int main(int count, char **arguments) {
  (void)arguments;
  const int size = sizeof flux / sizeof(double);
  for (int i = 0; i < size; ++i)
    ((double *)flux)[i] = i % 37;
  damp(9 + count);
  double sum = 0;
  for (int i = 0; i < size; ++i)
    sum += ((double *)state)[i] * (i % 11);
  printf("%.0f\n", sum);
}
