// RUN: %verify -O0 %s
// RUN: %verify -O2 %s

int lookUp(int);

void f(int *a, int n) {
  // expected-note@+2 {{in this parallel loop}}
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    // expected-error@+2 {{cannot call 'lookUp(int)', whose body is not visible}}
    // expected-note@+1 {{define the function in this file or in a header}}
    a[i] = lookUp(i);
  }
}
