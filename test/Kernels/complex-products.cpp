// The second variant has a nest for each part of the sum.
// RUN: env TORNADO_VARIANT=1 %check %s --modes discrete --launches 3
// RUN: env TORNADO_VARIANT=2 %check %s --modes cpu,oclgrind-cpu --kernels cpu_packed

#include "Inputs/Data.h"

#include <cmath>
#include <complex>

using Complex = std::complex<float>;

/// An infinite factor makes both parts of a product NaN, until the library
/// recovers the infinity.
[[gnu::noinline]] static void multiply(int n, int m, int k) {
  Complex *a = reinterpret_cast<Complex *>(numbers<float>(2 * n * k, -9, 9)),
          *b = reinterpret_cast<Complex *>(numbers<float>(2 * k * m, 1, 9)),
          *c = reinterpret_cast<Complex *>(numbers<float>(2 * n * m, 1, 9));
  a[3 * k + 5] = {INFINITY, NAN};
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j) {
      Complex sum = c[i * m + j];
      for (int p = 0; p < k; ++p)
        sum += std::conj(a[i * k + p]) * b[p * m + j];
      c[i * m + j] = sum;
    }
  int infinite = 0;
  for (int j = 0; j < m; ++j) {
    infinite +=
        std::isinf(c[3 * m + j].real()) + std::isinf(c[3 * m + j].imag());
    c[3 * m + j] = 0;
  }
  printf("%d\n", infinite);
  print("product", reinterpret_cast<float *>(c), 2 * n * m);
}

int main() { multiply(61, 67, 35); }
