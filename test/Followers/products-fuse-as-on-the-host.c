// A host with fused products rounds `a * b + c` once, and any other twice.
//
// REQUIRES: x86_64
// RUN: %check %s --modes discrete --launches 150
// RUN: %check %s --modes discrete --launches 150 -- -mfma
// RUN: %check %s --modes discrete -- -mfma -ffp-contract=fast

#include <stdio.h>

enum { Count = 1 << 17 };

int main(void) {
  static float values[Count];
  for (int step = 0; step < 100; ++step) {
    [[tornado::parallel]]
    for (int i = 0; i < Count; ++i)
      values[i] += (float)(i % 97);
    for (int i = 0; i < Count; ++i)
      values[i] = values[i] * 0.37F + 0.11F;
  }
  double sum = 0;
  for (int i = 0; i < 97; ++i)
    sum += values[i];
  printf("%a\n", sum);
}
