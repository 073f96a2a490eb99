// RUN: %verify %s

void f(int *a, int n) {
  // expected-error@+3 {{applies only to a 'for' loop}}
  // expected-note@+2 {{write this as a 'for'}}
  [[tornado::parallel]]
  while (n--)
    a[n] = 0;
}
