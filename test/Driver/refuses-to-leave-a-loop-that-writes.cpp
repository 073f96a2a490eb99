// RUN: %verify -O0 %s
// RUN: %verify -O2 %s

void f(const int *a, int *b, int n) {
  // expected-note@+2 {{in this parallel loop}}
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    // expected-error@+2 {{cannot leave a parallel loop that writes 'b'}}
    if (a[i])
      break;
    // expected-note@+1 {{search for the end in one loop}}
    b[i] = i;
  }
}
