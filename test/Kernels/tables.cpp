// RUN: %simulate table,table_vector,cpu_table

#include "Inputs/Data.h"

/// With `skip`, the keys are not aligned for vectors.
[[gnu::noinline]] static void histogram(int n, int bins, int skip) {
  const int *key = numbers<int>(n + skip, 0, bins - 1) + skip;
  int *counts = numbers<int>(bins, 1, 9);
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    ++counts[key[i]];
  print("histogram", counts, bins);
}

/// Each operator has another identity, and the tables start inside the arrays.
[[gnu::noinline]] static void extremes(int n, int bins) {
  const int *key = numbers<int>(n, 3, bins - 1),
            *value = numbers<int>(n, 9, 9999);
  int *least = numbers<int>(bins, 5000, 9000),
      *most = numbers<int>(bins, -9000, -5000),
      *bits = numbers<int>(bins, -1, -1);
  long total = 0;
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    least[key[i]] = smaller(least[key[i]], value[i]);
    most[key[i]] = larger(most[key[i]], -value[i]);
    bits[key[i]] &= ~(1 << value[i] % 16);
    total += value[i];
  }
  print("least", least, bins);
  print("most", most, bins);
  print("bits", bits, bins);
  printf("%ld\n", total);
}

int main() {
  histogram(2503, 37, 0);
  histogram(1201, 5, 1);
  histogram(17001, 259, 0);
  extremes(1303, 13);
}
