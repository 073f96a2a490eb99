// A narrow counter that is tested with != may wrap around on the way.
// RUN: %check %s --opt 0 --opt 2 --launches 2

#include <stdio.h>

__attribute__((noinline)) static void count(unsigned short start,
                                            signed char from) {
  long sum = 0, steps = 0;
  [[tornado::parallel]] for (unsigned short i = start; i != 2; ++i)
    sum += (long)i * i;
  [[tornado::parallel]] for (signed char i = from; i != 126; i -= 2)
    steps += i * i;
  printf("%ld %ld\n", sum, steps);
}

int main(void) { count(65533, -124); }
