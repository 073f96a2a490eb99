// RUN: %verify -O0 %s
// RUN: %verify -O2 %s

#include <stdlib.h>

void f(void **rows, int n) {
  // expected-note@+2 {{in this parallel loop}}
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    // expected-error@+2 {{cannot allocate or free memory}}
    // expected-note@+1 {{allocate before the loop}}
    rows[i] = malloc(i);
  }
}
