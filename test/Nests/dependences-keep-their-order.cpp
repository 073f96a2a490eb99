// RUN: %check %s --modes reversed,cpu --launches 17

#include "../Kernels/Inputs/Data.h"

/// Swapping the loops would improve the strides, and reverse the dependence.
[[gnu::noinline]] static void skewed(int n, int height, int width) {
  unsigned *a = numbers<unsigned>(n * height * width, 1, 99);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int x = 0; x < width - 1; ++x)
      for (int y = 1; y < height; ++y)
        a[(i * height + y) * width + x] ^=
            5 * a[(i * height + y - 1) * width + x + 1];
  print("skewed", a, n * height * width);
}

[[gnu::noinline]] static void comb(int n, int m, int lag) {
  unsigned *a = numbers<unsigned>(n * 3 * m, 1, 99);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int j = m; j < 2 * m; ++j)
      a[i * 3 * m + j] += 3 * a[i * 3 * m + j - lag];
  print("comb", a, n * 3 * m);
}

[[gnu::noinline]] static void shingles(int n, int count, int length, int step) {
  const int pitch = count * step + length;
  unsigned *roof = numbers<unsigned>(n * pitch, 1, 99);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int s = 0; s < count; ++s)
      for (int j = 0; j < length; ++j)
        roof[i * pitch + s * step + j] = roof[i * pitch + s * step + j] * 7 + s;
  print("shingles", roof, n * pitch);
}

[[gnu::noinline]] static void blend(unsigned *out, const unsigned *in, int n,
                                    int m) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int j = 1; j < m; ++j)
      out[i * m + j] = in[i * m + j - 1] * 3 + in[i * m + j];
  print("blend", out, n * m);
}

/// The first loop cannot be split, and the second cannot be joined to it.
[[gnu::noinline]] static void leapfrog(int n, int m) {
  unsigned *x = numbers<unsigned>(n * m, 1, 99),
           *v = numbers<unsigned>(n * m, 1, 99);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    for (int j = 1; j < m; ++j) {
      x[i * m + j] += v[i * m + j - 1];
      v[i * m + j] = 3 * x[i * m + j];
    }
    for (int j = 1; j < m; ++j)
      v[i * m + j - 1] ^= x[i * m + m - j];
  }
  print("x", x, n * m);
  print("v", v, n * m);
}

/// The loops cannot be joined: the second reads ahead of the first.
[[gnu::noinline]] static void lookAhead(int n, int m) {
  unsigned *a = numbers<unsigned>(n * (m + 1), 1, 99),
           *b = numbers<unsigned>(n * m, 1, 99);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    for (int j = 0; j < m; ++j)
      a[i * (m + 1) + j] = 3 * b[i * m + j];
    for (int j = 0; j < m; ++j)
      b[i * m + j] = a[i * (m + 1) + j + 1];
  }
  print("look ahead", b, n * m);
}

int main() {
  volatile int zero = 0;
  const int n = 3 + zero, m = 1031 + zero;
  skewed(n, 67 + zero, 69 + zero);
  const int lags[] = {m, m - 1, 2, 0, -1, -m};
  for (const int lag : lags)
    comb(n, m, lag);
  const int steps[] = {m + 1, m, m - 1, 1, 0};
  for (const int step : steps)
    shingles(n, 5 + zero, m, step);
  unsigned *image = numbers<unsigned>(n * m, 1, 99);
  blend(numbers<unsigned>(n * m, 1, 9), image, n, m);
  blend(image, image, n, m);
  blend(numbers<unsigned>(n * m, 1, 9), image, n, m);
  leapfrog(n, m);
  lookAhead(n, m);
}
