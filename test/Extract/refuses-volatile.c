// RUN: %verify -O0 %s
// RUN: %verify -O2 %s

volatile int port;

void f(int *a, int n) {
  // expected-note@+2 {{in this parallel loop}}
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    // expected-error@+2 {{cannot access a volatile object}}
    // expected-note@+1 {{copy it to an ordinary variable}}
    a[i] = port;
  }
}
