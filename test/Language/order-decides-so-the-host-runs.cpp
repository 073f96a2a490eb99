// Each of these is accepted, and this data leaves only the sequential order.
// RUN: %check %s --modes reversed --fall-back must

#include "../Kernels/Inputs/Data.h"

#include <cmath>

constexpr int n = 900;

int main() {
  const int *keys = numbers<int>(n, 0, 3), *signs = numbers<int>(n, -50, 50);
  int *next = numbers<int>(4, 0, 9), *slots = numbers<int>(2 * n, 0, 0);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    slots[next[keys[i]]++] = i;
  print("overlapping bins", slots, n);

  int remainder = 0;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    slots[i] = remainder = (remainder + signs[i]) % 97;
  print("negative remainders", slots, n);

  float *weights = numbers<float>(n, 0, 5), weight = 9;
  int best = -1, at = -1;
  for (int i = 0; i < n; i += 3)
    weights[i] = NAN;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    if (keys[i] > best || (keys[i] == best && weights[i] < weight))
      best = keys[i], weight = weights[i], at = i;
  printf("%d\n", at);
}
