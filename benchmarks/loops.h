// The benchmark loops, written as a user first writes them. Speed comes from
// the compiler: do not edit them.
#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>

namespace loops {

inline void triad(float *a, const float *b, const float *c, float s, int n) {
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    a[i] = b[i] + s * c[i];
}

inline float dot(const float *a, const float *b, int n) {
  float sum = 0;
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    sum += a[i] * b[i];
  return sum;
}

} // namespace loops
