// RUN: %verify -O0 %s
// RUN: %verify -O2 %s

#include <stdio.h>

void f(const char *format, int n) {
  // expected-note@+2 {{in this parallel loop}}
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    // expected-error@+2 {{a format that is not a literal}}
    // expected-note@+1 {{with a string literal}}
    printf(format, i);
  }
}
