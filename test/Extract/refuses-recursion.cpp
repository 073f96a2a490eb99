// RUN: %verify -O0 %s
// RUN: %verify -O2 %s

static int paths(int x) {
  // expected-error@+2 {{cannot call 'paths(int)', which is recursive}}
  // expected-note@+1 {{use a loop instead of recursion}}
  return x < 2 ? 1 : paths(x - 1) + paths(x - 2);
}

void f(int *a, int n) {
  // expected-note@+2 {{in this parallel loop}}
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i)
    a[i] = paths(i); // expected-note {{called from here}}
}
