// RUN: %check %s --modes discrete --launches 9 -- --openmp-loops -fopenmp

#include <stdio.h>

enum { N = 40, M = 33 };
static int grid[N][M], row[N];

static void report(const char *label, long value) {
  unsigned hash = 0;
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < M; ++j)
      hash = hash * 31 + grid[i][j] + row[i];
  printf("%s %ld %u\n", label, value, hash);
}

int main(void) {
  int i, j, kept = 3;
  long sum = 5;
#pragma omp target data map(tofrom : grid)
  {
#pragma omp target teams distribute parallel for simd collapse(2) num_teams(4) \
    thread_limit(8) nowait
    for (i = 0; i < N; ++i)
      for (j = 0; j < M; ++j)
        grid[i][j] = i * j;
#pragma omp taskwait
#pragma omp target update from(grid)
  }
  // The region has its own copy of a scalar that no clause names.
#pragma omp target teams distribute reduction(+ : sum)
  for (i = 0; i < N; ++i) {
    kept = i;
    sum += row[i] = kept;
  }
  report("combined", sum * 100 + kept);

#pragma omp target map(tofrom : sum)
#pragma omp teams reduction(+ : sum)
#pragma omp distribute
  for (i = 0; i < N; ++i) {
    int own = 0;
#pragma omp parallel for reduction(+ : own)
    for (j = 0; j < M; ++j)
      own += grid[i][j];
    sum += row[i] = own;
  }
  report("apart", sum);

#pragma omp target teams loop
  for (i = 0; i < N; ++i) {
#pragma omp loop
    for (int k = 0; k < M; ++k)
      grid[i][k] += row[i] % 7;
  }
#pragma omp target simd
  for (i = 0; i < N; ++i)
    row[i] ^= 5;
#pragma omp parallel
#pragma omp single
#pragma omp taskloop grainsize(4)
  for (i = 0; i < N; ++i)
    row[i] += grid[i][2];
  report("loops", 0);

  // With its condition false, an iteration may read what the last one wrote.
  for (int distance = N / 2; distance > 0; distance -= N / 2 - 1) {
#pragma omp parallel for if (distance >= N / 2)
    for (i = 0; i < N / 2; ++i)
      row[i + distance] += row[i];
  }
  int taken = 0, odd = 0;
#pragma omp parallel for
  for (i = 0; i < N; ++i) {
#pragma omp critical
    odd += row[i] % 2;
  }
#pragma omp parallel for
  for (i = 0; i < N; ++i) {
    int place;
#pragma omp atomic capture
    place = taken++;
    grid[place][0] = 1;
  }
  report("clauses", taken * 100 + odd);
}
