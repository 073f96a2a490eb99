// A program that sizes an array by its threads needs each of them to run, though one takes all iterations.
// RUN: env OMP_NUM_THREADS=5 %check %s --opt 0 --opt 2 --modes discrete --launches 30 --max-bytes 60000 -- --openmp-loops -fopenmp

#include <omp.h>
#include <stdio.h>

enum { N = 3000, Width = 5 };
static int data[N], medians[N], scratch[64 * Width];

static int least(void) {
  const int threads = omp_get_max_threads();
  int slots[threads];
  for (int thread = 0; thread < threads; ++thread)
    slots[thread] = -1000;
#pragma omp parallel
  {
    int own = 1 << 30;
#pragma omp for
    for (int i = 0; i < N; ++i)
      own = data[i] < own ? data[i] : own;
    slots[omp_get_thread_num()] = own;
  }
  for (int thread = 1; thread < threads; ++thread)
    slots[0] = slots[thread] < slots[0] ? slots[thread] : slots[0];
  return slots[0];
}

static long sumTwice(void) {
  long slots[3] = {-1, -1, -1}, sum = 0;
  int team = 0;
#pragma omp parallel num_threads(3)
  for (int round = 0; round < 2; ++round) {
    long own = 0;
#pragma omp for nowait
    for (int i = 0; i < N; ++i)
      own += ++data[i];
    slots[omp_get_thread_num()] = own;
#pragma omp barrier
#pragma omp single
    for (team = 0; team < omp_get_num_threads(); ++team)
      sum += slots[team];
  }
  return sum * 10 + team;
}

static void filter(void) {
#pragma omp parallel for
  for (int i = 0; i < N - Width; ++i) {
    int *own = scratch + omp_get_thread_num() * Width;
    for (int k = 0; k < Width; ++k)
      own[k] = data[i + k];
    for (int k = 1; k < Width; ++k)
      for (int at = k; at > 0 && own[at] < own[at - 1]; --at) {
        const int lower = own[at];
        own[at] = own[at - 1];
        own[at - 1] = lower;
      }
    medians[i] = own[Width / 2];
  }
}

int main(void) {
  for (int i = 0; i < N; ++i)
    data[i] = 7 + i * 37 % 101;
  for (int round = 0; round < 8; ++round) {
    const int low = least();
    const long sum = sumTwice();
    filter();
    printf("%d %ld %d\n", low, sum, medians[round]);
  }
}
