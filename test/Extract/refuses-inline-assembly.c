// RUN: %verify -O0 %s
// RUN: %verify -O2 %s

void f(int *a, int n) {
  // expected-note@+2 {{in this parallel loop}}
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    // expected-error@+2 {{cannot contain inline assembly}}
    // expected-note@+1 {{write the operation in C or C++}}
    __asm__("nop" : "+r"(a[i]));
  }
}
