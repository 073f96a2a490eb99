// Host loops over columns move neither the rest of the grid, nor more than
// once. Many columns move the grid as a whole.
// RUN: %check %s --modes discrete --opt 1 --launches 13 --max-bytes 2000000
// RUN: %check %s --modes discrete,oclgrind --launches 13 --max-bytes 2000000

#include <cstdio>
#include <vector>

static void relax(std::vector<int> &grid, int rows, int columns) {
  [[tornado::parallel]]
  for (int k = columns; k < (rows - 1) * columns; ++k)
    grid[k] = (grid[k] * 5 + k) % 1009;
}

int main(int count, char **) {
  const long rows = 60 + count, columns = 1030 + count;
  std::vector<int> grid(rows * columns, 3);
  long seen = 0;
  for (int step = 0; step < 12; ++step) {
    relax(grid, rows, columns);
    for (long r = 0; r < rows; ++r)
      grid[r * columns] = grid[r * columns + 1] + step;
    for (long r = rows - 1; r >= 0; --r)
      seen += r * grid[r * columns + columns - 2];
  }
  relax(grid, rows, columns);
  for (long c = 0; c < columns; ++c)
    for (long r = 0; r < rows && seen; ++r)
      seen += (c + 1) * grid[r * columns + c];
  std::printf("%ld\n", seen);
}
