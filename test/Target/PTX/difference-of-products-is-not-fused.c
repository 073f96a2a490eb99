// LLVM makes `a * a + b * -b` of this, and then moves the sign back.
// RUN: tornado-cc -std=c2x -O2 --emit=ptx %s \
// RUN:   | FileCheck %s --implicit-check-not=fma. --implicit-check-not=mul.f64
// CHECK: mul.rn.f64
// CHECK: {{add|sub}}.rn.f64

void subtractSquares(double *out, const double *a, const double *b, int n) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    out[i] = a[i] * a[i] - b[i] * b[i];
}
