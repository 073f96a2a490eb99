// RUN: %verify -O0 %s
// RUN: %verify -O2 %s

void f(double *a, int n) {
  // expected-note@+2 {{in this parallel loop}}
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    // expected-error@+2 {{cannot compute in long double}}
    // expected-note@+1 {{use double}}
    a[i] = a[i] / 3.0L + 1e-19L;
  }
}
