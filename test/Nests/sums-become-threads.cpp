// RUN: %check %s --modes reversed,cpu --launches 4
// RUN: %widest | FileCheck %s

#include "../Kernels/Inputs/Data.h"

// CHECK: mix: many
[[gnu::noinline]] static void mix(int outputs, int inputs, int samples) {
  const int *gain = numbers<int>(outputs * inputs, -9, 9),
            *in = numbers<int>(inputs * samples, -99, 99);
  int *out = numbers<int>(outputs * samples, 1, 9);
  [[tornado::parallel]] for (int o = 0; o < outputs; ++o) {
    for (int s = 0; s < samples; ++s)
      out[o * samples + s] = 0;
    for (int i = 0; i < inputs; ++i)
      for (int s = 0; s < samples; ++s)
        out[o * samples + s] += gain[o * inputs + i] * in[i * samples + s];
  }
  print("mix", out, outputs * samples);
}

// CHECK: overlaps: many
[[gnu::noinline]] static void overlaps(int n, int k) {
  const int *a = numbers<int>(n * k, 0, 3);
  int *c = numbers<int>(n * n, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int j = i; j < n; ++j) {
      c[i * n + j] = 1;
      for (int p = 0; p < k; ++p)
        c[i * n + j] += a[i * k + p] * a[j * k + p];
      c[j * n + i] = c[i * n + j];
    }
  print("overlaps", c, n * n);
}

// CHECK: stack: many
[[gnu::noinline]] static void stack(int frames, int pixels) {
  const float *frame = numbers<float>(frames * pixels, 0, 255);
  float *total = numbers<float>(pixels, 1, 9);
  [[tornado::parallel]] for (int f = 0; f < frames; ++f)
    for (int p = 0; p < pixels; ++p)
      total[p] += frame[f * pixels + p];
  print("stack", total, pixels);
}

// CHECK: centroid: many
[[gnu::noinline]] static void centroid(long points, long axes) {
  const long *position = numbers<long>(points * axes, -999, 999);
  long *sum = numbers<long>(axes, 1, 9);
  [[tornado::parallel]] for (long a = 0; a < axes; ++a) {
    sum[a] = 0;
    for (long p = 0; p < points; ++p)
      sum[a] += position[p * axes + a];
  }
  print("centroid", sum, axes);
}

int main() {
  volatile int zero = 0;
  mix(2 + zero, 3 + zero, 50021 + zero);
  overlaps(521 + zero, 5 + zero);
  stack(3 + zero, 100003 + zero);
  centroid(200003 + zero, 3 + zero);
}
