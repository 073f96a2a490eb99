// In any order, the jumps end at the same roots. The second loop has a race that
// the compiler could show, and stores what is there already.
// RUN: %check %s --modes reversed,cpu --launches 13

#include <cstdio>
#include <vector>

int main() {
  const int n = 3000;
  std::vector<int> up(n), same(n, 4);
  for (int v = 0; v < n; ++v)
    up[v] = v % 700 ? v - 1 : v;
  for (int round = 0; round < 12; ++round) {
    [[tornado::parallel(unchecked)]]
    for (int v = 0; v < n; ++v)
      up[v] = up[up[v]];
  }
  [[tornado::parallel(unchecked)]]
  for (int v = 1; v < n; ++v)
    same[v] = same[v - 1];
  std::printf("%d %d %d\n", up[699], up[n - 1], same[n - 1]);
}
