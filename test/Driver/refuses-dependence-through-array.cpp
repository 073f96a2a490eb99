// RUN: %verify -O0 %s
// RUN: %verify -O2 %s

void f(int *a, int n) {
  // expected-note@+2 {{in this parallel loop}}
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    // expected-error@+2 {{iteration 1 reads 'a[1]', which iteration 0 writes}}
    // expected-note@+1 {{write to a second array}}
    a[i + 1] = a[i] * 3;
  }
}
