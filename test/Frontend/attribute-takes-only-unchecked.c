// RUN: %verify %s

void clear(int *a, int n) {
  // expected-error@+2 {{takes only the argument 'unchecked'}}
  // expected-note@+1 {{write [[tornado::parallel]] or}}
  [[tornado::parallel(uncheked)]] for (int i = 0; i < n; ++i)
    a[i] = 0;
  // expected-error@+2 {{takes only the argument 'unchecked'}}
  // expected-note@+1 {{write [[tornado::parallel]] or}}
  [[tornado::parallel(8)]] for (int i = 0; i < n; ++i)
    a[i] = 1;
  [[tornado::parallel(unchecked)]] for (int i = 0; i < n; ++i)
    a[i] = 2;
}
