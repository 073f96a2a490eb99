// What OpenMP promises about a team holds where a program can see it.
// RUN: tornado-cc --openmp-loops -O1 %s -o %t 2>&1 | FileCheck %s --check-prefix=WARN --implicit-check-not=warning:
// RUN: %discrete %t | FileCheck %s

#include <omp.h>
#include <stdio.h>

int owner[1000];

int main(void) {
  long shares[3] = {0};
  omp_set_num_threads(3);
// WARN-DAG: .c:[[#@LINE+1]]:{{.*}} warning: this OpenMP loop stays on the host: it uses the numbers of the threads
#pragma omp parallel for schedule(static, 100)
  for (int i = 0; i < 1000; ++i)
    shares[omp_get_thread_num()] += 1;
  // CHECK: 400 300 300
  printf("%ld %ld %ld\n", shares[0], shares[1], shares[2]);

// WARN-DAG: .c:[[#@LINE+1]]:{{.*}} warning: this OpenMP region stays on the host: it uses the numbers of the threads
#pragma omp parallel
  {
    const int self = omp_get_thread_num();
#pragma omp for schedule(static, 1)
    for (int i = 0; i < 1000; ++i)
      owner[i] = self;
  }
  // CHECK-NEXT: 0 1 2 0
  printf("%d %d %d %d\n", owner[0], owner[1], owner[2], owner[3]);

  int members = 0, second = 0;
#pragma omp parallel
  {
#pragma omp for
    for (int i = 0; i < 1000; ++i)
      owner[i] = i;
#pragma omp atomic
    ++members;
#pragma omp masked filter(1)
    second = 7;
  }
  // CHECK-NEXT: 3 7 999
  printf("%d %d %d\n", members, second, owner[999]);
}
