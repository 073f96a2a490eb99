// A loop may index a table by the result of the loop just before it; nothing is read through the result's earlier value.
// RUN: %check %s
#include <cmath>
#include <cstdio>
#include <vector>

__attribute__((noinline)) void amplify(const float *level, float *out, int n,
                                       const float *gains, float &quietest) {
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i)
    quietest = std::fmin(quietest, level[i]);
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i)
    out[i] = level[i] * gains[int(quietest)];
}

int main() {
  const int n = 5000;
  std::vector<float> level(n), out(n), gains(64);
  for (int i = 0; i < n; ++i)
    level[i] = 7.25f + float(i * 29 % 50);
  for (int g = 0; g < 64; ++g)
    gains[g] = 1.0f + 0.125f * float(g);
  float quietest = INFINITY;
  amplify(level.data(), out.data(), n, gains.data(), quietest);
  double total = 0;
  for (int i = 0; i < n; ++i)
    total += double(i % 7 + 1) * out[i];
  std::printf("%.2f %.2f\n", quietest, total);
}
