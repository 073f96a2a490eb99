// C as numerical codes write it: counters and temporaries declared at the top,
// global arrays, variable-length array parameters and macros.
// RUN: %check %s --opt 0 --opt 2 --launches 5

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define N 24
#define MAX(a, b) ((a) > (b) ? (a) : (b))

static double u[N][N], v[N][N];
static struct {
  double dt;
  int steps;
} settings = {0.25, 2};

static void multiply(int n, int m, double c[n][n], double a[restrict n][m]) {
  int i, j, k;
  [[tornado::parallel]] for (i = 0; i < n; i++) [[tornado::parallel]]
    for (j = 0; j <= i; j++) {
      c[i][j] = 0;
      for (k = 0; k < m; k++)
        c[i][j] += a[i][k] * a[j][k];
      c[j][i] = c[i][j];
    }
  printf("%d %d %d\n", i, j, k);
}

int main(void) {
  int i, j, t;
  double tmp, error = 0, corners[2];
  [[tornado::parallel]] for (i = 0; i < N; i++)
    for (j = 0; j < N; j++)
      u[i][j] = (i * j) % 9;
  for (t = 0; t < settings.steps; t++) {
    error = 0;
    [[tornado::parallel]] for (i = 1; i <= N - 2; i++) [[tornado::parallel]]
      for (j = 1; j <= N - 2; j++) {
        corners[0] = u[i - 1][j] + u[i + 1][j];
        corners[1] = u[i][j - 1] + u[i][j + 1];
        tmp = settings.dt * (corners[0] + corners[1]);
        v[i][j] = tmp;
        error = MAX(error, fabs(tmp - u[i][j]));
      }
    [[tornado::parallel]] for (i = N * N; i-- > 0;)
      (&u[0][0])[i] = (&v[0][0])[i];
    printf("%g %g %d\n", error, tmp, i);
  }
  double (*gram)[N] = malloc(sizeof(double[N][N]));
  multiply(N, N, gram, u);
  printf("%g %g\n", gram[3][7], gram[N - 2][1]);
  free(gram);
}
