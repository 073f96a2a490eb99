// RUN: %verify -O0 %s
// RUN: %verify -O2 %s

void f(const char *text, int *a) {
  // expected-error@+3 {{the trip count of this parallel loop is not known}}
  // expected-note@+2 {{step an integer or pointer counter by a fixed amount}}
  [[tornado::parallel]]
  for (int i = 0; text[i]; ++i)
    a[i] = 1;
}
