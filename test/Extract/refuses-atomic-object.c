// RUN: %verify -O0 %s
// RUN: %verify -O2 %s

void f(_Atomic int *count, int n) {
  // expected-note@+2 {{in this parallel loop}}
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    // expected-error@+2 {{cannot use an atomic object}}
    // expected-note@+1 {{sums and histograms need no atomics}}
    *count += i;
  }
}
