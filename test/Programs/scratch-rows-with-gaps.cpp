// A scratch row may be read by a shorter loop, or filled at every second place. The gaps keep their values.
// RUN: %check %s --modes discrete,reversed --launches 5
// RUN: tornado-cc -O2 -Rpass=tornado -c %s -o /dev/null 2>&1 | FileCheck %s

#include <cstdio>
#include <vector>

[[gnu::noinline]] void refine(int *fine, const int *coarse, int planes,
                              int rows, int columns) {
  // CHECK: .cpp:[[#@LINE+1]]:{{.*}} with 3 parallel dimensions
  [[tornado::parallel]] for (int z = 0; z < planes; ++z) {
    int pair[500];
    for (int y = 0; y < rows - 1; ++y) {
      for (int x = 0; x < columns; ++x)
        pair[x] = coarse[(z * rows + y) * columns + x] +
                  coarse[(z * rows + y + 1) * columns + x];
      for (int x = 0; x < columns - 1; ++x)
        fine[(z * rows + y) * columns + x] = pair[x] + 2 * pair[x + 1];
    }
  }
}

[[gnu::noinline]] void coarsen(int *coarse, const int *fine, int *odd, int rows,
                               int columns) {
  // CHECK: .cpp:[[#@LINE+1]]:{{.*}} with 2 parallel dimensions
  [[tornado::parallel]] for (int y = 0; y < rows; ++y) {
    for (int x = 0; x < columns; ++x)
      odd[2 * x + 1] =
          fine[(y * columns + x) * 2] - fine[(y * columns + x) * 2 + 1];
    for (int x = 0; x < columns - 1; ++x)
      coarse[y * columns + x] = odd[2 * x + 1] + 3 * odd[2 * x + 3];
  }
}

[[gnu::noinline]] void spread(int *fine, const int *coarse, int planes,
                              int rows, int columns, long height, long width) {
  // CHECK: .cpp:[[#@LINE+1]]:{{.*}} with 3 parallel dimensions
  [[tornado::parallel]] for (int z = 0; z < planes; ++z)
    for (int y = 0; y < rows; ++y) {
      for (int x = 0; x < columns; ++x)
        fine[(2 * z * height + 2 * y) * width + x] +=
            coarse[(z * rows + y) * columns + x];
      for (int x = 0; x < columns; ++x)
        fine[((2 * z + 1) * height + 2 * y) * width + x] ^=
            coarse[(z * rows + y) * columns + x];
    }
}

static unsigned digest(const std::vector<int> &values) {
  unsigned sum = 0;
  for (const int value : values)
    sum = sum * 31 + value;
  return sum;
}

int main() {
  std::vector<int> in(6000), out(6000), row(100, 77);
  for (int i = 0; i < 6000; ++i)
    in[i] = i * i % 101;
  refine(out.data(), in.data(), 3, 20, 70);
  std::printf("%u\n", digest(out));
  coarsen(out.data(), in.data(), row.data(), 50, 45);
  std::printf("%u %u\n", digest(out), digest(row));

  spread(out.data(), in.data(), 3, 6, 40, 12, 41);
  // These planes overlap.
  spread(out.data(), in.data(), 1, 6, 40, 4, 41);
  std::printf("%u\n", digest(out));

  // This one reads a gap, which no iteration fills.
  int marks[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
  [[tornado::parallel]] for (int y = 0; y < 300; ++y) {
    for (int x = 0; x < 8; ++x)
      marks[2 * x] = in[y + x];
    for (int x = 0; x < 7; ++x)
      out[y * 7 + x] = marks[2 * x + 2] * marks[2 * x + 1];
  }
  std::printf("%u %d %d\n", digest(out), marks[4], marks[5]);
}
