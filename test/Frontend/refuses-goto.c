// RUN: %verify %s

void f(int *a, int n) {
  // expected-note@+2 {{in this parallel loop}}
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    // expected-error@+3 {{'goto' cannot leave a parallel loop}}
    // expected-note@+2 {{use 'continue'}}
    if (a[i])
      goto done;
  }
done:;
}
