// RUN: %verify -O0 %s
// RUN: %verify -O2 %s

unsigned f(const unsigned *a, int n) {
  unsigned hash = 0;
  // expected-note@+2 {{in this parallel loop}}
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    // expected-error@+2 {{iteration 1 reads 'hash', which iteration 0 writes}}
    // expected-note@+1 {{remove [[tornado::parallel]]}}
    hash = (hash ^ a[i]) * 31;
  }
  return hash;
}
