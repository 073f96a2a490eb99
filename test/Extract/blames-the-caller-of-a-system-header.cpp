// RUN: split-file %s %t
// RUN: %verify -isystem %t %t/user.cpp

//--- library.h
inline int *grow(int size) { return new int[size]; }

//--- user.cpp
#include <library.h>

void f(int **rows, int n) {
  // expected-note@+2 {{in this parallel loop}}
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    // expected-error@+2 {{memory that outlives its iteration}}
    // expected-note@+1 {{allocate it before the loop}}
    rows[i] = grow(i);
  }
}
