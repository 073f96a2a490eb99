// Results that only the data leads to: through a pointer that may be invalid,
// in a triangular loop, and in a computed element beside a flag.
// RUN: %check %s --opt 0 --opt 2 --launches 4

#include <stdio.h>

__attribute__((noinline)) static long nearest(const int *data, int n, int limit,
                                              int *best) {
  long where = -1;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < i; ++j)
      if (data[i] < limit && data[i] + data[j] < *best) {
        *best = data[i] + data[j];
        where = 1000 * i + j;
      }
  return where;
}

__attribute__((noinline)) static bool relax(int *distance, const int *to,
                                            const int *length, int n) {
  bool changed = false;
  [[tornado::parallel]] for (int edge = 0; edge < n; ++edge)
    if (length[edge] < distance[to[edge]]) {
      distance[to[edge]] = length[edge];
      changed = true;
    }
  return changed;
}

int main(void) {
  enum { N = 900 };
  int data[N], to[N], best = 5000, distance[3] = {9999, 9999, 0};
  for (int i = 0; i < N; ++i) {
    data[i] = (i * 37 + 500) % 911;
    to[i] = i % 3;
  }
  printf("%ld\n", nearest(data, N, -1, (int *)0x10000));
  printf("%ld\n", nearest(data, N, 100, &best));
  printf("%d\n", relax(distance, to, data, N));
  printf("%d\n", relax(distance, to, data, N));
  printf("%d %d %d\n", best, distance[0], distance[1]);
}
