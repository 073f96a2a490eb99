// RUN: %simulate window,row_window,cpu_window

#include "Inputs/Data.h"

[[gnu::noinline]] static void filter(int n, int k) {
  const int *a = numbers<int>(n + k - 1, 1, 99), *w = numbers<int>(k, 1, 9);
  int *c = numbers<int>(n, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    int sum = 0;
    for (int v = 0; v < k; ++v)
      sum += a[i + k - 1 - v] * w[v];
    c[i] = sum;
  }
  print("filter", c, n);
}

[[gnu::noinline]] static void blur(int n, int m, int k) {
  const float *a = numbers<float>(n * m, 1, 99),
              *w = numbers<float>(k * k, 1, 9);
  float *c = numbers<float>(n * m, 1, 9);
  [[tornado::parallel]] for (int y = 0; y < n; ++y) [[tornado::parallel]]
    for (int x = 0; x < m; ++x) {
      float sum = 0;
      for (int u = 0; u < k; ++u)
        for (int v = 0; v < k; ++v) {
          const int row = smaller(larger(y + u - k / 2, 0), n - 1),
                    column = smaller(larger(x + v - k / 2, 0), m - 1);
          sum += a[row * m + column] * w[u * k + v];
        }
      c[y * m + x] = sum;
    }
  print("blur", c, n * m);
}

/// Zeros in the halo would win.
[[gnu::noinline]] static void erode(int n, int m, int k) {
  const int *a = numbers<int>((n + k) * (m + k), 1, 999);
  int *c = numbers<int>(n * m, 1, 9), least = 1000;
  [[tornado::parallel]] for (int y = 0; y < n; ++y) [[tornado::parallel]]
    for (int x = 0; x < m; ++x) {
      int low = 1000;
      for (int u = 0; u < k; ++u)
        for (int v = 0; v < k; ++v)
          low = smaller(low, a[(y + u) * (m + k) + x + v]);
      c[y * m + x] = low;
      least = smaller(least, low);
    }
  print("erode", c, n * m);
  printf("%d\n", least);
}

/// Each channel takes the place of the last in local memory.
[[gnu::noinline]] static void channels(int n, int k) {
  const int *a = numbers<int>(3 * (n + k), 1, 99);
  int *c = numbers<int>(n, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    int sum = 0;
    for (int h = 0; h < 3; ++h)
      for (int v = 0; v < k; ++v)
        sum += a[h * (n + k) + i + v] * (h + v);
    c[i] = sum;
  }
  print("channels", c, n);
}

/// Only the tiles at the edges skip steps.
[[gnu::noinline]] static void padded(int n, int m, int k) {
  const int *a = numbers<int>(n * m, 1, 99), *w = numbers<int>(k * k, 1, 9);
  int *c = numbers<int>(n * m, 1, 9);
  [[tornado::parallel]] for (int y = 0; y < n; ++y)
    for (int x = 0; x < m; ++x) {
      int low = 999;
      for (int u = 0; u < k; ++u)
        for (int v = 0; v < k; ++v)
          if (y - u >= 0 && x + v - 1 >= 0 && x + v - 1 < m)
            low = smaller(low, a[(y - u) * m + x + v - 1] * w[u * k + v]);
      c[y * m + x] = low;
    }
  print("padded", c, n * m);
}

[[gnu::noinline]] static void echoes(int rows, int n, int k) {
  const int *a = numbers<int>(rows * n, 1, 99),
            *w = numbers<int>(rows * k, 1, 9);
  int *c = numbers<int>(rows * n, 1, 9);
  [[tornado::parallel]] for (int r = 0; r < rows; ++r)
    for (int t = 0; t < n; ++t) {
      int sum = 0;
      for (int v = 0; v < k && v <= t; ++v)
        sum += a[r * n + t - v] * w[r * k + v];
      c[r * n + t] = sum;
    }
  print("echoes", c, rows * n);
}

int main() {
  echoes(2, 1031, 7);
  padded(35, 259, 3);
  channels(261, 6);
  filter(1031, 7);
  filter(259, 18);
  blur(35, 17, 5);
  blur(5, 67, 2);
  erode(33, 65, 3);
}
