// RUN: %verify -O0 %s
// RUN: %verify -O2 %s

static void skip(int &i, int by) { i += by; }

void f(const int *a, int *b, int n) {
  // expected-error@+3 {{the trip count of this parallel loop is not known}}
  // expected-note@+2 {{by a fixed amount}}
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    b[i] = 1;
    skip(i, a[i]);
  }
}
