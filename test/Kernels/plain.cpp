// RUN: %simulate general,plain,vector,rows,vector_rows,shared,finish \
// RUN:   --kernels cpu_general,cpu_vector,cpu_shared,cpu_finish \
// RUN:   --kernels fused_general,fused_vector,fused_finish \
// RUN:   --kernels fused_cpu_general,fused_cpu_finish

#include "Inputs/Data.h"

/// With `skip`, the arrays are not aligned for vectors.
[[gnu::noinline]] static void mapAndReduce(int n, int skip) {
  const int *a = numbers<int>(n + skip, -999, -1) + skip;
  int *out = numbers<int>(n + skip, 1, 9) + skip, most = -1000, total = 3;
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    out[i] += 3 * a[i];
    most = larger(most, a[i]);
    total += a[i];
  }
  print("map", out, n);
  printf("%d %d\n", most, total);
}

[[gnu::noinline]] static void stencil(int n, int m) {
  const int *a = numbers<int>(n * m, 1, 99);
  int *out = numbers<int>(n * m, 1, 9);
  [[tornado::parallel]] for (int y = 1; y < n - 1; ++y) [[tornado::parallel]]
    for (int x = 1; x < m - 1; ++x)
      out[y * m + x] = a[(y - 1) * m + x] + 2 * a[y * m + x - 1] +
                       3 * a[y * m + x] + 5 * a[(y + 1) * m + x];
  print("stencil", out, n * m);
}

/// The element stays in a register, unless the arrays overlap.
[[gnu::noinline]] static void hashRows(const unsigned *a, unsigned *out, int n,
                                       int k) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int j = 1; j < k; ++j)
      out[i * k] = out[i * k] * 3 + a[i * k + j];
  print("hashes", out, n * k);
}

/// With a stride of 0, all iterations update one element.
[[gnu::noinline]] static void spread(int n, int stride) {
  const int *a = numbers<int>(n, 1, 99);
  int *out = numbers<int>(n * stride + 1, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    out[i * stride] += a[i];
  print("spread", out, n * stride + 1);
}

[[gnu::noinline]] static void exponentials(int n) {
  const float *a = numbers<float>(n, 0, 5);
  float *out = numbers<float>(n, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    out[i] = __builtin_expf(a[i]) + 0.25F;
  print("exponentials", out, n);
}

[[gnu::noinline]] static void adjacentLoops(int n, int skip) {
  int *a = numbers<int>(n + skip, 1, 99) + skip, *b = numbers<int>(n, 1, 9);
  int total = 0;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    b[i] = 3 * a[i];
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    total += a[i] = b[i] + i;
  print("adjacent", a, n);
  printf("%d\n", total);
}

int main() {
  // Hidden from the optimiser, so that the launch chooses the kernel.
  volatile int zero = 0;
  mapAndReduce(2311, zero);
  mapAndReduce(1031, zero + 1);
  stencil(69, 68 + zero);
  stencil(71, 67 + zero);
  unsigned *rows = numbers<unsigned>(261 * 5, 1, 99);
  hashRows(rows, numbers<unsigned>(261 * 5, 1, 9), 261, 5 + zero);
  hashRows(rows, rows, 261, 5 + zero);
  spread(263, zero + 2);
  spread(263, zero);
  exponentials(263);
  adjacentLoops(1031, zero);
  adjacentLoops(263, zero + 1);
}
