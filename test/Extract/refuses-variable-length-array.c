// RUN: %verify -O0 %s
// RUN: %verify -O2 %s

void f(int *a, int n) {
  // expected-note@+2 {{in this parallel loop}}
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    // expected-error@+2 {{cannot allocate a variable-length array}}
    // expected-note@+1 {{fixed size}}
    int scratch[i + 1];
    for (int k = 0; k <= i; ++k)
      scratch[k] = k * k;
    a[i] = scratch[a[i]];
  }
}
