// A launch is kept while only the address of a scalar that it reads changes.
// Once that scalar lies in what the loop writes, the loop falls back.
//
// RUN: %check %s --launches 10 --fall-back must

#include <cstdio>

static void scale(int *values, int count, const int *factor) {
  [[tornado::parallel]]
  for (int i = 0; i < count; ++i)
    values[i] = values[i] * *factor % 1009 + 1;
}

int main() {
  static int data[120];
  for (int i = 0; i < 120; ++i)
    data[i] = i + 2;
  for (int at = 110; at > 90; --at)
    scale(data, 100, &data[at]);
  for (int i = 90; i < 100; ++i)
    std::printf("%d\n", data[i]);
}
