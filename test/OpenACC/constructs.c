// RUN: %check %s --opt 0 --opt 2 --modes discrete --launches 25 --max-bytes 60000 -- --openacc-loops

#include <stdio.h>
#ifdef _OPENACC
#include <openacc.h>
#endif

enum { N = 50, M = 41 };
static unsigned now[N][M], next[N][M], row[N];

int main(void) {
  int i, j, bins[4] = {0};
  unsigned most = 0, sum = 9;
#ifdef _OPENACC
  acc_init(acc_device_default);
  acc_copyin(now, sizeof now);
#endif
#pragma acc data copy(now) create(next)
  {
#pragma acc parallel loop collapse(2) async(1)
    for (i = 0; i < N; ++i)
      for (j = 0; j < M; ++j)
        now[i][j] = i * 7 + j * j;
#pragma acc wait(1)

    // The loop over time is refused, and those inside it are offloaded.
#pragma acc kernels
    for (int step = 0; step < 10; ++step) {
      for (i = 1; i < N; ++i)
        for (j = 0; j < M; ++j)
          next[i][j] = now[i][j] + now[i - 1][j];
      for (i = 1; i < N; ++i)
        for (j = 0; j < M; ++j)
          now[i][j] = next[i][j] / 2 + step;
    }

#pragma acc parallel num_gangs(8)
    {
#pragma acc loop gang reduction(+ : sum)
      for (i = 0; i < N; ++i) {
        unsigned own = 0;
#pragma acc loop vector reduction(+ : own)
        for (j = 0; j < M; ++j)
          own += now[i][j];
#pragma acc loop seq
        for (j = 0; j < 3; ++j)
          own = own * 3 + j;
        sum += row[i] = own;
      }
#pragma acc loop reduction(max : most)
      for (i = 0; i < N; ++i)
        most = row[i] > most ? row[i] : most;
    }
  }
#pragma acc parallel loop
  for (i = 0; i < N; ++i) {
#pragma acc atomic update
    ++bins[row[i] % 4];
  }
  for (int distance = N / 2; distance > 0; distance -= N / 2 - 1) {
#pragma acc parallel loop if (distance >= N / 2)
    for (i = 0; i < N / 2; ++i)
      row[i + distance] += row[i];
  }
  printf("%u %u %d %d %u %u\n", sum, most, bins[0], bins[3], row[20],
         row[N - 1]);
}
