// Those that stay keep their threads.
// RUN: %verify --openmp-loops %s
// RUN: %check %s -- --openmp-loops -fopenmp -Werror

#include <cstdio>
#include <omp.h>

int main() {
  int a[100], odd = 0;
#pragma omp parallel for
  for (int i = 0; i < 100; ++i)
    a[i] = i;

  // expected-warning-re@+3 {{stays on the host: {{.*}}omp_get_thread_num}}
  // expected-note@+3 {{here}}
#pragma omp parallel for schedule(static) num_threads(4)
  for (int i = 0; i < 100; ++i)
    a[i] += omp_get_thread_num();

  // expected-warning@+3 {{an OpenMP construct that has no form}}
  // expected-note@+3 {{here}}
#pragma omp parallel for
  for (int i = 0; i < 100; ++i) {
#pragma omp flush
#pragma omp atomic
    odd += a[i] % 2;
  }

  int previous = 0;
  // expected-warning@+3 {{on the host: iteration 1 reads 'previous'}}
  // expected-note@+3 {{here}}
#pragma omp parallel for firstprivate(previous) num_threads(1)
  for (int i = 0; i < 100; ++i)
    a[i] = previous = (previous * previous + a[i]) % 1000;

  // expected-warning@+1 {{on the host: its clause 'linear(odd : 1)'}}
#pragma omp parallel for linear(odd : 1)
  for (int i = 0; i < 100; ++i)
    a[i] *= odd++;

  // expected-warning@+1 {{its 'for' does not follow the pragma directly}}
#pragma omp parallel for
#pragma omp unroll partial(2)
  for (int i = 0; i < 100; ++i)
    a[i] += 3;

  std::printf("%d %d %d\n", a[99], odd, previous);
}
