// RUN: %simulate teams

#include "Inputs/Data.h"

[[gnu::noinline]] static void countRises(int n, int k) {
  const int *levels = numbers<int>(n * k, 1, 9);
  int *rises = numbers<int>(n, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    int count = 0, last = i;
    for (int j = 0; j < k; ++j) {
      count += levels[i * k + j] > last;
      last = levels[i * k + j];
    }
    rises[i] = count * 10 + last;
  }
  print("rises", rises, n);
}

/// The element is gone by the next step.
[[gnu::noinline]] static void takeDifferences(int n, int k) {
  int *levels = numbers<int>(n * k, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    int last = 0;
    for (int j = 0; j < k; ++j) {
      const int level = levels[i * k + j];
      levels[i * k + j] = level - last;
      last = level;
    }
  }
  print("differences", levels, n * k);
}

int main() {
  countRises(5, 301);
  countRises(3, 0);
  takeDifferences(3, 100);
}
