// An element decides an index and is then changed, before another array is read
// to decide a second index.
// RUN: %check %s

#include <stdio.h>

__attribute__((noinline)) static void run(int *state, const int *index,
                                          const int *table, int *out, int n) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    const int old = table[state[i]];
    state[i] = old + 1;
    out[i] = table[index[i]];
  }
}

int main(void) {
  int state[] = {2, 0, 1}, out[3];
  const int index[] = {1, 2, 0}, table[] = {10, 20, 30};
  run(state, index, table, out, 3);
  printf("%d %d %d %d\n", state[0], state[2], out[0], out[2]);
}
