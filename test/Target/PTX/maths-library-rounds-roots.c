// As under nvcc, hypotf takes a correctly rounded root.
// RUN: tornado-cc -O2 --emit=ptx %s | FileCheck %s --implicit-check-not=sqrt.approx
// CHECK: sqrt.rn.f32

#include <math.h>

void lengths(float *x, const float *y, int n) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    x[i] = hypotf(x[i], y[i]);
}
