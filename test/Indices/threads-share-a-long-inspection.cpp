// The host lists the rows of a long loop on several threads, which must see the indices that a loop left on the device.
// RUN: %check %s --modes discrete --launches 4

#include <cstdio>
#include <vector>

int main() {
  constexpr int rows = 40000, width = 50, cells = rows * width;
  std::vector<int> columns(cells), values(cells + 9);
  std::vector<int *> starts(rows);
  std::vector<long> sums(rows);
  for (int i = 0; i < rows; ++i)
    starts[i] = &columns[i * width];
  for (int i = 0; i < cells + 9; ++i)
    values[i] = i % 1013;
  for (const int spread : {1000, cells}) {
    [[tornado::parallel]] for (int i = 0; i < cells; ++i)
      columns[i] = i % spread + 9;
    [[tornado::parallel]] for (int i = 0; i < rows; ++i)
      for (int k = 0; k < width; ++k)
        sums[i] += values[starts[i][k]];
    std::printf("%ld %ld %ld\n", sums[0], sums[rows / 2], sums[rows - 1]);
  }
}
