// RUN: %verify %s

int find(int (&a)[100]) {
  // expected-note@+2 {{in this parallel loop}}
  [[tornado::parallel]]
  for (int x : a) {
    // expected-error@+3 {{'return' cannot leave a parallel loop}}
    // expected-note@+2 {{record the outcome in a variable}}
    if (x)
      return x;
  }
  return 0;
}
