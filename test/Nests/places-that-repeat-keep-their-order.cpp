// RUN: %check %s --modes reversed,cpu --launches 9

#include "../Kernels/Inputs/Data.h"

[[gnu::noinline]] static void wrap(int n, int m, int first) {
  unsigned *wheel = numbers<unsigned>(n * 256, 1, 99);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j) {
      unsigned &slot = wheel[i * 256 + static_cast<unsigned char>(first + j)];
      slot = slot * 3 + j;
    }
  print("wrap", wheel, n * 256);
}

/// The one comparison bounds the counter on both sides.
[[gnu::noinline]] static void window(unsigned n, unsigned m, unsigned first,
                                     unsigned width) {
  int *a = numbers<int>(n * m, 1, 99);
  [[tornado::parallel]] for (unsigned i = 0; i < n; ++i)
    for (unsigned j = 0; j < m; ++j)
      if (j - first < width)
        a[i * m + j] = 0;
  print("window", a, n * m);
}

[[gnu::noinline]] static void layers(int n, int k, int m, bool repeats) {
  unsigned *block = numbers<unsigned>(n * k * m, 1, 99), *rows[12];
  for (int row = 0; row < n * k; ++row)
    rows[row] = block + (repeats && row % k == 2 ? row - 2 : row) * m;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int l = 0; l < k; ++l)
      for (int j = 0; j < m; ++j)
        rows[i * k + l][j] = rows[i * k + l][j] * 5 + l;
  print("layers", block, n * k * m);
}

[[gnu::noinline]] static void lastVisit(int n, int m, int places) {
  const int *place = numbers<int>(m, 0, places - 1);
  int *when = numbers<int>(n * places, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j)
      when[i * places + place[j]] = i + j;
  print("last visit", when, n * places);
}

/// A short record leaves the end of an earlier one in the buffer.
[[gnu::noinline]] static void records(int n, int m) {
  constexpr int k = 9;
  const int *length = numbers<int>(m, 0, k);
  int buffer[k] = {}, *out = numbers<int>(n * m, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    for (int p = 0; p < k; ++p)
      buffer[p] = i;
    for (int j = 0; j < m; ++j) {
      for (int p = 0; p < length[j]; ++p)
        buffer[p] = j + p;
      int sum = 0;
      for (int p = 0; p < k; ++p)
        sum += buffer[p];
      out[i * m + j] = sum;
    }
  }
  print("records", out, n * m);
  printf("%d %d\n", buffer[0], buffer[k - 1]);
}

int main() {
  volatile int zero = 0;
  const int n = 3 + zero, m = 1031 + zero;
  wrap(n, 200 + zero, zero);
  wrap(n, 200 + zero, 100 + zero);
  wrap(n, m, 7 + zero);
  window(n, m, 100 + zero, 300 + zero);
  window(n, m, zero - 5, 300 + zero);
  layers(n, 4 + zero, m, zero);
  layers(n, 4 + zero, m, !zero);
  lastVisit(n, m, 37 + zero);
  records(n, m);
}
