// RUN: %verify -O0 %s
// RUN: %verify -O2 %s

int lookUp(int);
static int choose(bool isSlow, int x) { return isSlow ? lookUp(x) : x; }

void f(double *a, int n) {
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i)
    a[i] = choose(false, i) * static_cast<double>(1.0L / 3);
}
// expected-no-diagnostics
