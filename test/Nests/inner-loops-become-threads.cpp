// RUN: %check %s --modes reversed,cpu --launches 5
// RUN: %widest | FileCheck %s

#include "../Kernels/Inputs/Data.h"

// CHECK: brighten: many
[[gnu::noinline]] static void brighten(int planes, int pixels) {
  const short *in = numbers<short>(planes * pixels, 0, 255);
  int *out = numbers<int>(planes * pixels, 1, 9);
  [[tornado::parallel]] for (int p = 0; p < planes; ++p)
    for (int i = 0; i < pixels; ++i)
      out[p * pixels + i] = in[p * pixels + i] * (p + 2);
  print("brighten", out, planes * pixels);
}

// CHECK: luminance: many
[[gnu::noinline]] static void luminance(int planes, int pixels) {
  const int *rgb = numbers<int>(3 * planes * pixels, 0, 255);
  int *gray = numbers<int>(planes * pixels, 1, 9);
  [[tornado::parallel]] for (int p = 0; p < planes; ++p) {
    const int *from = rgb + 3L * p * pixels;
    int *to = gray + long(p) * pixels;
    for (int left = pixels; left > 0; --left, from += 3)
      *to++ = from[0] + 2 * from[1] + from[2];
  }
  print("luminance", gray, planes * pixels);
}

/// The days stay in order, between two parallel loops.
// CHECK: compound: many
[[gnu::noinline]] static void compound(int banks, int days, int accounts) {
  unsigned *balance = numbers<unsigned>(banks * days * accounts, 1, 999);
  [[tornado::parallel]] for (int b = 0; b < banks; ++b)
    for (int d = 1; d < days; ++d)
      for (int a = 0; a < accounts; ++a)
        balance[(b * days + d) * accounts + a] +=
            balance[(b * days + d - 1) * accounts + a] * 33 / 32;
  print("compound", balance, banks * days * accounts);
}

// CHECK: divergence: many
[[gnu::noinline]] static void divergence(int depth, int height, int width) {
  const int plane = height * width;
  const float *u = numbers<float>(depth * plane, 1, 99);
  float *out = numbers<float>(depth * plane, 1, 9);
  [[tornado::parallel]] for (int z = 1; z < depth; ++z)
    for (int y = 1; y < height; ++y)
      for (int x = 1; x < width; ++x) {
        const int at = z * plane + y * width + x;
        out[at] = 3 * u[at] - u[at - 1] - u[at - width] - u[at - plane];
      }
  print("divergence", out, depth * plane);
}

// CHECK: slopes: many
[[gnu::noinline]] static void slopes(int n, int m) {
  int *in[3], *out[3];
  for (int i = 0; i < n; ++i) {
    in[i] = numbers<int>(m + 1, 1, 999);
    out[i] = numbers<int>(m, 1, 9);
  }
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j)
      out[i][j] = in[i][j + 1] - in[i][j];
  for (int i = 0; i < n; ++i)
    print("slopes", out[i], m);
}

int main() {
  volatile int zero = 0;
  brighten(3 + zero, 40009 + zero);
  luminance(3 + zero, 40009 + zero);
  compound(2 + zero, 4 + zero, 20011 + zero);
  divergence(4 + zero, 201 + zero, 203 + zero);
  slopes(3 + zero, 40009 + zero);
}
