// A field takes 262,144 bytes. A test's bound on the bytes copied allows each
// field a few trips, where copying at every step would take `steps` of them.

#include <stdio.h>

constexpr int length = 1 << 16;
constexpr int steps = 50;

inline void advance(unsigned *field, int count = length) {
  [[tornado::parallel]]
  for (int i = 0; i < count; ++i)
    field[i] = field[i] * 5 + i + 1;
}

inline void blur(unsigned *out, const unsigned *in, int count = length) {
  [[tornado::parallel]]
  for (int i = 1; i < count - 1; ++i)
    out[i] = in[i - 1] + 3 * in[i] + in[i + 1] + i;
}

inline void print(const unsigned *field, int count = length) {
  unsigned long hash = 0;
  for (int i = 0; i < count; ++i)
    hash = hash * 31 + field[i];
  printf("%lx\n", hash);
}
