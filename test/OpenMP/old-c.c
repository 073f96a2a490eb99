/* RUN: %check %s --opt 0 --opt 2 --launches 2 -- --openmp-loops -fopenmp \
   RUN:   -std=c89 -pedantic -Wall -Werror -Werror=backend-plugin
*/

#include <stdio.h>

static double grid[200][200];
int j;

int main(void) {
  int i = 7;
  double cell = 1, step = 0.5, sum = 0, taps[2] = {1, 2};
#pragma omp parallel for private(j, cell) firstprivate(step, taps)
  for (i = 0; i < 200; i++)
    for (j = 0; j < 200; j++) {
      cell = i * step + taps[j % 2];
      grid[i][j] = cell;
    }
#pragma omp parallel for collapse(2) reduction(+ : sum) schedule(static)
  for (i = 0; i < 200; i++)
    for (j = 0; j < 200; j++)
      sum += grid[i][j];
  printf("%g %d %d %g\n", sum, i, j, cell);
  return 0;
}
