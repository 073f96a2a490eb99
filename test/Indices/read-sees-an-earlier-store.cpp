// RUN: %check %s --modes reversed,cpu --fall-back must
// RUN: %check %s --modes reversed,cpu --fall-back must -- -DSECOND_NAME

#include <cstdio>
#include <vector>

[[gnu::noinline]] void rank(int *ranks, const int *known, const int *boss,
                            int n) {
#ifndef SECOND_NAME
  known = ranks;
#endif
  [[tornado::parallel]]
  for (int i = 1; i < n; ++i)
    ranks[i] = known[boss[i]] + 1;
}

int main() {
  const int n = 60000;
  std::vector<int> ranks(n), boss(n);
  for (int i = 0; i < n; ++i)
    boss[i] = i / 2;
  rank(ranks.data(), ranks.data(), boss.data(), n);
  std::printf("%d\n", ranks.back());
}
