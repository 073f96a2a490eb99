// A loop that LLVM reduces to a formula, an inner loop that is the same in
// every iteration, and a load that is repeated after a store.
// RUN: %check %s --opt 0 --opt 2 --modes discrete --launches 3

#include <stdio.h>

__attribute__((noinline)) static void run(unsigned long *count, unsigned long n,
                                          int *out, const int *index) {
  [[tornado::parallel]] for (unsigned long i = n; i-- > 0;)
    ++*count;
  [[tornado::parallel]] for (unsigned long i = 0; i < n; ++i) {
    int mixed = 1;
    for (unsigned long k = 0; k < n; ++k)
      mixed = (mixed * 3 + (int)k) % 1001;
    out[i] = mixed;
  }
  [[tornado::parallel]] for (int i = 0; i < 4; ++i) {
    const int before = index[i];
    [[tornado::parallel]] for (int j = 0; j < 2; ++j) {
      out[8 + 2 * i + j] = index[i] + before;
      out[16 + 2 * i + j] = index[i];
    }
  }
}

int main(void) {
  unsigned long count = 2;
  int out[24] = {0};
  const int index[] = {3, 1, 4, 1};
  run(&count, 0, out, index);
  run(&count, 7, out, index);
  printf("%lu %d %d %d\n", count, out[6], out[13], out[20]);
}
