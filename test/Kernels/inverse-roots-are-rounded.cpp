// Every fraction with an even and an odd exponent, and a sample of all floats.
// RUN: %check %s --modes discrete --launches 2
// RUN: tornado-cc -O2 --emit=ptx %s -o - | FileCheck %s

// CHECK-NOT: sqrt.rn
// CHECK: rsqrt.approx

#include <cmath>
#include <cstdio>

[[gnu::noinline]] static unsigned long hashOf(unsigned first, unsigned step,
                                              unsigned long count) {
  unsigned long hash = 0;
  [[tornado::parallel]] for (unsigned long i = 0; i < count; ++i) {
    const float x = __builtin_bit_cast(float, first + step * unsigned(i)),
                y = 1 / sqrtf(x);
    hash += (y == y ? __builtin_bit_cast(unsigned, y) : 1) * (2 * i + 1);
  }
  return hash;
}

int main(int count, char **) {
  printf("%lu\n", hashOf(0x3f800000, 1, 1 << 24));
  printf("%lu\n",
         count > 1 ? hashOf(0, 1, 1UL << 32) : hashOf(0, 1024, 1 << 22));
}
