// libclc's argument reduction counts on each product being rounded, and a
// product with no rounding mode may be fused by the driver.
// RUN: env CUDA_PATH=/nonexistent tornado-cc -std=c2x --emit=ptx %s \
// RUN:   | FileCheck %s --implicit-check-not=mul.f32
// CHECK: mul.rn.f32

float sinf(float);

void wave(float *numbers, int n) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    numbers[i] = sinf(numbers[i]);
}
