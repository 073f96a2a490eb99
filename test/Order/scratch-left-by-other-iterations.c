// An array that only some iterations fill is not private.
// RUN: %check %s --modes reversed,cpu --fall-back must --launches 1
//
// Nor is one that they fill to different lengths, but that shows only afterwards.
// RUN: tornado-cc -O2 %s -o %t
// RUN: not env TORNADO_FALLBACK=silent %t stale 2>&1 | FileCheck %s
// CHECK: error: {{.*}}an iteration read an element of 'prefix' that only others assign

#include <stdio.h>

enum { N = 600 };
static int latest[8], out[N];

static void report(void) {
  unsigned long hash = 0;
  for (int i = 0; i < N; ++i)
    hash = hash * 31 + out[i];
  printf("%lu\n", hash);
}

int main(int count, char **words) {
  [[tornado::parallel]] for (int i = 0; i < N; ++i) {
    if (i * i % 7 == 1)
      for (int k = 0; k < 8; ++k)
        latest[k] = i + k;
    out[i] = latest[i * 5 % 8];
  }
  report();

  int prefix[9] = {0};
  [[tornado::parallel]] for (int i = 0; i < N; ++i) {
    const int length = out[i] % 8 + 1;
    for (int k = 0; k < length; ++k)
      prefix[k] = i * k;
    out[i] = prefix[length - 2 + count];
  }
  report();
}
