// RUN: %check %s --modes discrete,reversed,cpu
// RUN: %simulate flat,plain,rows,vector_rows --kernels cpu_plain

#include "Inputs/Data.h"

[[gnu::noinline]] static void clamped(int n, int m) {
  const int *a = numbers<int>(n * m, 1, 99);
  int *out = numbers<int>(n * m, 1, 9);
  [[tornado::parallel]] for (int y = 0; y < n; ++y)
    for (int x = 0; x < m; ++x)
      out[y * m + x] = a[larger(y - 2, 0) * m + x] + 2 * a[y * m + x] +
                       3 * a[smaller(y + 1, n - 1) * m + x] +
                       5 * a[y * m + smaller(x + 3, m - 1)];
  print("clamped", out, n * m);
}

[[gnu::noinline]] static void wrapped(size_t n, size_t m) {
  const int count = static_cast<int>(n * m);
  const unsigned char *a = numbers<unsigned char>(count, 0, 1);
  unsigned char *out = numbers<unsigned char>(count, 1, 9);
  [[tornado::parallel]] for (size_t y = 0; y < n; ++y)
    for (size_t x = 0; x < m; ++x) {
      int alive = 0;
      for (size_t u = 0; u < 3; ++u)
        for (size_t v = 0; v < 3; ++v)
          alive += a[(y + n + u - 1) % n * m + (x + m + v - 1) % m];
      out[y * m + x] = alive == 3 || (alive == 4 && a[y * m + x]);
    }
  print("wrapped", out, count);
}

/// The input has its own width, so the interior ends before the row does.
[[gnu::noinline]] static void padded(int planes, int n, int m, int width) {
  const int *a = numbers<int>(planes * n * width, 1, 99);
  int *out = numbers<int>(planes * n * m, 1, 9);
  [[tornado::parallel]] for (int p = 0; p < planes; ++p)
    for (int y = 0; y < n; ++y)
      for (int x = 0; x < m; ++x) {
        int sum = 0;
        for (int u = y - 1; u <= y + 1; ++u)
          if (u >= 0 && u < n && x > 0 && x - 1 < width)
            sum += (u + 2) * a[(p * n + u) * width + x - 1];
        out[(p * n + y) * m + x] = sum;
      }
  print("padded", out, planes * n * m);
}

/// A point beyond the end of a row must add nothing to the sum.
[[gnu::noinline]] static void summed(int n, int m) {
  const int *a = numbers<int>(n * m, 1, 99);
  int *out = numbers<int>(n * m, 1, 9), total = 0;
  [[tornado::parallel]] for (int y = 1; y < n - 1; ++y)
    for (int x = 2; x < m - 1; ++x)
      total += out[y * m + x] +=
          a[(y - 1) * m + x] + 2 * a[y * m + x] + a[y * m + x - 2];
  print("summed", out, n * m);
  printf("%d\n", total);
}

[[gnu::noinline]] static void shortRows(int n, int m) {
  const int *a = numbers<int>(n * m, 1, 99), *least = numbers<int>(m, 1, 99);
  int *out = numbers<int>(n * m, 1, 9);
  [[tornado::parallel]] for (int y = 0; y < n; ++y)
    for (int x = 0; x < m; ++x)
      if (a[y * m + x] > least[x])
        out[y * m + x] = y - x;
  print("short rows", out, n * m);
}

int main() {
  // Hidden from the optimiser, so that the launch chooses the kernel.
  volatile int zero = 0;
  const int sizes[][2] = {{70, 72}, {71, 67}, {1, 9}, {2, 2}, {9, 1}};
  for (const auto [n, m] : sizes) {
    clamped(n, m + zero);
    wrapped(n, m + zero);
    summed(n, m + zero);
  }
  padded(3, 41, 48 + zero, 44);
  padded(2, 3, 5 + zero, 9);
  shortRows(401, 13 + zero);
}
