// RUN: %verify %s

int lookUp(int);

template <typename T>
void fill(T *a, int n) {
  // expected-note@+2 {{in this parallel loop}}
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    // expected-error@+2 {{cannot call 'lookUp(int)'}}
    // expected-note@+1 {{define the function}}
    a[i] = lookUp(i);
  }
}

template void fill(int *, int);
template void fill(float *, int);
