// Few pages of the array are touched, so the test needs little memory.
// RUN: %check %s --modes cpu --launches 2

#include <stdio.h>
#include <stdlib.h>

int main(void) {
  const long stride = 1L << 22, count = 1030;
  char *bytes = calloc(stride * count, 1);
  if (!bytes)
    return 1;
  [[tornado::parallel]] for (long i = 0; i < count; ++i)
    bytes[i * stride] = (char)(i % 100);
  printf("%d %d\n", bytes[5 * stride], bytes[(count - 1) * stride]);

  unsigned mixed = 0;
  [[tornado::parallel]] for (unsigned row = 0; row < 65600; ++row)
      [[tornado::parallel]]
    for (unsigned column = 0; column < 65600; ++column)
      mixed += (row ^ column) >> 3;
  printf("%u\n", mixed);
  free(bytes);
}
