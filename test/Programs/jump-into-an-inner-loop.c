// Once the tests of `known` are threaded, one block branches to both entries of
// the cycle.
// RUN: %check %s --opt 0 --opt 2

#include <stdio.h>

__attribute__((noinline)) static void run(int *out, const unsigned char *in,
                                          long limit, int n) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    const bool known = i >= 1 && i < 20;
    signed char value = (signed char)(i * 9);
    int fuel = 5;
    if (!((known ? in[i - 1] : 1) < limit) || ((known ? in[i - 1] : 1) & 1))
      goto middle;
    while (--fuel > 0) {
      value += (i + 1 < 20 ? in[i + 1] : 0) % 2;
    middle:
      value += (int)((double)i * (double)(signed char)(known ? in[i - 1] : 1)) %
               1000;
      value -= i % 5 != 1 ? value / 2 : i;
    }
    out[i] = value;
  }
}

int main(int count, char **words) {
  unsigned char in[24];
  int out[24];
  for (int i = 0; i < 24; ++i)
    in[i] = (unsigned char)(i * 7 % 12);
  run(out, in, 7 + count, 23 + count);
  for (int i = 0; i < 24; ++i)
    printf("%d\n", out[i]);
}
