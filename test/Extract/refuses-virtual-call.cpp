// RUN: %verify -O0 %s
// RUN: %verify -O2 %s

struct Curve {
  virtual int at(int) const;
};

void f(const Curve &curve, int *a, int n) {
  // expected-note@+2 {{in this parallel loop}}
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    // expected-error@+2 {{no target that a device can run}}
    // expected-note@+1 {{--whole-program}}
    a[i] = curve.at(i);
  }
}
