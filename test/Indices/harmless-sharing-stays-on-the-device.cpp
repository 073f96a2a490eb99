// RUN: %check %s --modes reversed,cpu --launches 4

#include <cstdio>
#include <vector>

constexpr int n = 50000;

static void print(const std::vector<int> &values) {
  unsigned hash = 0;
  for (const int value : values)
    hash = hash * 31 + value;
  std::printf("%u\n", hash);
}

int main() {
  std::vector<int> other(n), marks(n), values(n, 3), level(n, -1);
  for (int i = 0; i < n; ++i)
    other[i] = i * 11 % 1000 * 2;

  // Every store to an element has the same value.
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i)
    marks[other[i]] = other[i] * 3 + values[other[i]];
  print(marks);

  // Odd elements are written, and even ones read.
  [[tornado::parallel]]
  for (int i = 0; i < n / 2; ++i)
    marks[2 * i + 1] = marks[other[i]] + i;
  print(marks);

  // A level of a search tests for one number, and stores the next.
  level[5] = level[77] = 0;
  for (int depth = 0; depth < 2; ++depth) {
    [[tornado::parallel]]
    for (int v = 0; v < n; ++v)
      if (level[v] == depth)
        for (int k = 0; k < 3; ++k)
          if (const int u = other[(v + k) % n]; level[u] == -1)
            level[u] = depth + 1;
  }
  print(level);
}
