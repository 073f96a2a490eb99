// RUN: %verify -O0 %s
// RUN: %verify -O2 %s

#include <stdlib.h>

void f(void **rows, int n) {
  // expected-note@+2 {{in this parallel loop}}
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    // expected-error@+2 {{memory that outlives its iteration}}
    // expected-note@+1 {{allocate it before the loop}}
    rows[i] = malloc(i);
  }
}
