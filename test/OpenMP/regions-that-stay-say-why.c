// Those that stay keep their threads.
// RUN: %verify --openmp-loops %s
// RUN: env OMP_NUM_THREADS=3 %check %s --launches 0 --modes discrete -- --openmp-loops -fopenmp

#include <omp.h>
#include <stdio.h>

static int a[90], own;
#pragma omp threadprivate(own)

int main(void) {
  int members = 0;
  // expected-warning@+1 {{region stays on the host: it has no loop directive}}
#pragma omp parallel reduction(+ : members)
  ++members;

  // expected-warning@+1 {{it divides work by the number of the thread}}
#pragma omp parallel
  {
    for (int i = omp_get_thread_num(); i < 90; i += 3)
      a[i] = i;
#pragma omp barrier
#pragma omp for
    for (int i = 0; i < 90; ++i)
      a[i] *= 2;
  }

  // expected-warning@+1 {{a variable of which each thread keeps its own}}
#pragma omp parallel
  {
    own = 7;
#pragma omp for
    for (int i = 0; i < 90; ++i)
      ++a[i];
  }

  // expected-warning@+1 {{the host's threads share another part of it}}
#pragma omp parallel reduction(+ : members)
  {
    ++members;
#pragma omp for
    for (int i = 0; i < 90; ++i)
      ++a[i];
    // expected-warning@+1 {{loop stays on the host: its clause 'ordered'}}
#pragma omp for ordered
    for (int i = 1; i < 90; ++i) {
#pragma omp ordered
      a[i] += a[i - 1];
    }
  }

  // expected-warning@+1 {{sections have no form on a device}}
#pragma omp parallel sections
  {
    a[0] = 4;
  }

  // expected-warning@+1 {{region stays on the host: it has no loop directive}}
#pragma omp target map(a)
  a[1] = 5;

#pragma omp parallel for
  for (int i = 2; i < 80; ++i)
    // expected-warning@+1 {{changes value from 1.5 to 1}}
    a[i] = 1.5;
  printf("%d %d %d\n", members, a[0] + a[1], a[89]);
}
