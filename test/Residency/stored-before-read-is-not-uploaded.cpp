// The output, of 400,000 bytes, only comes back, though the loop reads it too.
// RUN: %check %s --launches 1 --max-bytes 1250000

#include "../Kernels/Inputs/Data.h"

[[gnu::noinline]] static void clampBelow(int *out, const int *in,
                                         const int *floor, int n) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    out[i] = in[i] * 3;
    if (floor[i] > 50)
      out[i] = 0;
    if (out[i] < floor[i])
      out[i] = floor[i];
  }
}

int main() {
  const int n = 100000;
  int *out = numbers<int>(n, 1, 9);
  clampBelow(out, numbers<int>(n, 0, 40), numbers<int>(n, 0, 99), n);
  print("clamped", out, n);
}
