// Without tensor cores the schedule must be forced, and runs their scalar form.
// RUN: env TORNADO_VARIANT=0 POCL_WORK_GROUP_METHOD=loops POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable \
// RUN:   %check %s --modes discrete,cpu -- -rtlib=compiler-rt -unwindlib=libgcc
// RUN: env TORNADO_VARIANT=0 OCLGRIND_LOCAL_MEM_SIZE=232448 %check %s --modes oclgrind \
// RUN:   --kernels tensor,tensor_columns,tensor_rows -- -DSMALL=double
// RUN: env TORNADO_VARIANT=1 OCLGRIND_LOCAL_MEM_SIZE=232448 %check %s --modes oclgrind \
// RUN:   --kernels small_tensor,small_tensor_columns,small_tensor_rows \
// RUN:   -- -DSMALL=__bf16 -rtlib=compiler-rt -unwindlib=libgcc

#include "Inputs/Data.h"

#include <type_traits>

/// Row lengths that are odd leave most rows misaligned.
template <typename Left, typename Right, typename Sum>
[[gnu::noinline]] static void byRows(int n, int m, int k, int low, int high) {
  const Left *a = numbers<Left>(n * k, low, high);
  const Right *b = numbers<Right>(m * k, low, high);
  Sum *c = numbers<Sum>(n * m, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j) {
      Sum sum = 0;
      for (int p = 0; p < k; ++p)
        sum += Sum(a[i * k + p]) * Sum(b[j * k + p]);
      c[i * m + j] = sum;
    }
  print("rows", c, n * m);
}

#ifndef SMALL
/// Bytes are exact as halves too.
[[gnu::noinline]] static void layer(int count, int n, int m, int k) {
  const _Float16 *x = numbers<_Float16>(count * n * k, -9, 9);
  const signed char *w = numbers<signed char>(count * k * m, -128, 127);
  const float *bias = numbers<float>(m, -99, 99);
  float *y = numbers<float>(count * n * m, 1, 9);
  long positives = 0;
  [[tornado::parallel]] for (int h = 0; h < count; ++h) [[tornado::parallel]]
    for (int i = 0; i < n; ++i) [[tornado::parallel]]
      for (int j = 0; j < m; ++j) {
        float sum = bias[j];
        for (int p = 0; p < k; ++p)
          sum += float(x[(h * n + i) * k + p]) * float(w[(h * k + p) * m + j]);
        y[(h * n + i) * m + j] = larger(2 * sum, 0.0F);
        positives += sum > 0;
      }
  print("layer", y, count * n * m);
  printf("%ld\n", positives);
}

[[gnu::noinline]] static void updateTriangle(int n, int k) {
  const double *a = numbers<double>(n * k, -9, 9),
               *b = numbers<double>(n * k, -9, 9);
  double *c = numbers<double>(n * n, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j <= i; ++j)
      for (int p = 0; p < k; ++p)
        c[i * n + j] +=
            a[j * k + p] * 2 * b[i * k + p] - b[j * k + p] * a[i * k + p];
  print("triangle", c, n * n);
}

/// The sum wraps around, and must not saturate.
[[gnu::noinline]] static void subtractBytes(int n, int m, int k) {
  const unsigned char *a = numbers<unsigned char>(n * k, 200, 255),
                      *b = numbers<unsigned char>(k * m, 200, 255);
  unsigned *c = numbers<unsigned>(n * m, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int p = 0; p < k; ++p)
      for (int j = 0; j < m; ++j)
        c[i * m + j] -= a[i * k + p] * b[p * m + j];
  print("subtracted", c, n * m);
}
#endif

int main() {
#ifdef SMALL
  byRows<SMALL, SMALL, std::conditional_t<sizeof(SMALL) == 8, double, float>>(
      19, 35, 21, -9, 9);
#else
  byRows<_Float16, _Float16, float>(131, 259, 333, -9, 9);
  byRows<_Float16, _Float16, float>(17, 32, 64, -9, 9);
  byRows<__bf16, __bf16, float>(33, 70, 72, -9, 9);
  byRows<signed char, signed char, int>(130, 40, 536, -128, 127);
  byRows<unsigned char, signed char, int>(40, 261, 131, -128, 127);
  byRows<double, double, double>(133, 130, 70, -99, 99);
  layer(3, 20, 37, 75);
  updateTriangle(270, 19);
  subtractBytes(18, 21, 150);
#endif
}
