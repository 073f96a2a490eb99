// RUN: env CUDA_PATH=/nonexistent tornado-cc -O2 --emit=ptx %s -o %t.ptx
// RUN: FileCheck %s --implicit-check-not=.extern --implicit-check-not=__nv_ < %t.ptx
// RUN: %if ptxas %{ ptxas -O0 -arch=sm_80 %t.ptx -o %t.cubin %}

#include <math.h>

// CHECK: .entry wave_line{{[0-9]+}}(
// CHECK: fma.rn.f64
void wave(float *narrow, double *wide, long n) {
  [[tornado::parallel]]
  for (long i = 0; i < n; ++i) {
    narrow[2 * i] = sinf(narrow[2 * i]) + powf(narrow[2 * i], 1.5f);
    wide[2 * i] = exp(wide[2 * i]) + log(wide[2 * i]);
  }
}
