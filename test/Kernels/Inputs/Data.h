// Arrays for the tests of kernels. Each has a margin, which is printed too, so
// that a store past the end shows.

#ifndef TORNADO_TEST_KERNELS_INPUTS_DATA_H
#define TORNADO_TEST_KERNELS_INPUTS_DATA_H

#include <stdio.h>
#include <stdlib.h>

inline constexpr int margin = 64;

/// Whole numbers, so that sums are exact in any order. A range that leaves out
/// zero shows a maximum or a minimum that starts from the wrong identity.
template <typename T>
T *numbers(int count, int low, int high) {
  static unsigned state = 1;
  const size_t bytes = (count + margin) * sizeof(T);
  T *data = static_cast<T *>(aligned_alloc(64, (bytes + 63) / 64 * 64));
  for (int at = 0; at < count + margin; ++at) {
    state = state * 1664525 + 1013904223;
    const int number = low + int(state >> 8) % (high - low + 1);
    data[at] = T(number);
  }
  return data;
}

template <typename T>
void print(const char *label, const T *data, int count) {
  unsigned long hash = 0;
  for (int at = 0; at < count + margin; ++at)
    hash = hash * 1000003 + static_cast<long>(data[at]);
  printf("%s %lu\n", label, hash);
}

template <typename T>
T larger(T a, T b) {
  return a < b ? b : a;
}

template <typename T>
T smaller(T a, T b) {
  return b < a ? b : a;
}

#endif // TORNADO_TEST_KERNELS_INPUTS_DATA_H
