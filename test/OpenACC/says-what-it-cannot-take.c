// RUN: %verify --openacc-loops %s
// RUN: %verify --openacc-loops -DWRONG -Xclang -verify=wrong -fsyntax-only %s

#ifdef WRONG
void wrong(int *a) {
  // wrong-error@+1 {{OpenACC has no directive 'paralel'}}
#pragma acc paralel loop
  a[0] = 1;
  // wrong-error@+1 {{OpenACC has no clause 'colapse'}}
#pragma acc parallel loop colapse(2)
  a[1] = 1;
}
#else
#include <openacc.h>

int elsewhere(int);

void needTwoMemories(int *a, int *b, int n) {
  // expected-warning@+1 {{'zero' clears nothing}}
#pragma acc parallel loop copyin(readonly : a[0 : n]) copyout(zero : b[0 : n])
  for (int i = 0; i < n; ++i)
    b[i] += a[i];

  // expected-warning@+2 {{'acc_map_data' joins nothing}}
  // expected-note@openacc.h:* {{from 'diagnose_if'}}
  acc_map_data(a, b, n * sizeof *a);
}

void stay(int *a, int n) {
  // expected-warning@+1 {{OpenACC region stays on the host: it is serial}}
#pragma acc serial loop
  for (int i = 1; i < n; ++i)
    a[i] += a[i - 1];

  // expected-warning@+1 {{OpenACC region stays on the host: it has no loop directive}}
#pragma acc parallel
  a[0] = 1;

  // expected-warning@+3 {{OpenACC loop stays on the host: a parallel loop cannot call 'elsewhere'}}
  // expected-note@+3 {{here}}
#pragma acc parallel loop
  for (int i = 0; i < n; ++i)
    a[i] = elsewhere(i);
}
#endif
