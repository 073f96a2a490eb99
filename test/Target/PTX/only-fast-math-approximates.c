// RUN: tornado-cc -O2 --emit=ptx %s | FileCheck %s --check-prefix=EXACT --implicit-check-not=sin.approx
// RUN: tornado-cc -O2 --emit=ptx -ffast-math %s | FileCheck %s --check-prefix=FAST
// RUN: env CUDA_PATH=/nonexistent tornado-cc -O2 --emit=ptx -ffast-math %s \
// RUN:   | FileCheck %s --check-prefix=FAST

#include <math.h>

// EXACT: div.rn.f32
// FAST: sin.approx
void sinc(float *a, long n) {
  [[tornado::parallel]]
  for (long i = 0; i < n; ++i)
    a[2 * i] = sinf(a[2 * i]) / a[2 * i];
}
