// RUN: %verify -O0 %s
// RUN: %verify -O2 %s

thread_local int seed;

void f(int *a, int n) {
  // expected-note@+2 {{in this parallel loop}}
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    // expected-error@+2 {{cannot use a thread_local variable}}
    // expected-note@+1 {{copy it to a local variable}}
    a[i] = seed;
  }
}
