// RUN: tornado-cc -fsyntax-only -Xclang -verify %s

void f(int n) {
  // expected-note@+2 {{in this parallel loop}}
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    // expected-error@+2 {{counter}}
    // expected-note@+1 {{work on a copy}}
    i += n;
  }
}
