// RUN: %verify %s

void f(int *a, int n) {
  // expected-note@+2 {{in this parallel loop}}
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    // expected-error@+2 {{cannot change its bound 'n'}}
    // expected-note@+1 {{work on a copy}}
    n -= a[i];
  }
}
