// RUN: %verify -O0 %s
// RUN: %verify -O2 %s

#include <stdio.h>

void f(FILE *file, int n) {
  // expected-note@+2 {{in this parallel loop}}
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    // expected-error@+2 {{cannot do I/O other than printf, and 'fprintf' does}}
    // expected-note@+1 {{use printf}}
    fprintf(file, "%d\n", i);
  }
}
