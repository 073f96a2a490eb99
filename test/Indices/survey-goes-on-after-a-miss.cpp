// A row's sum decides the next row, but no step of the sum decides another. So
// the survey takes a round for each row, and not one for each element.
// RUN: env TORNADO_VARIANT=0 %check %s --modes reversed,cpu,oclgrind
// RUN: tornado-cc -O2 %s -o %t
// RUN: %discrete TORNADO_VARIANT=0 tornado --summary %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=replayed
// CHECK: surveys of addresses: {{[1-9]}};

#include <cstdio>
#include <vector>

int main(int count, char **) {
  const int rows = 50, width = 149 + count, walkers = 3;
  std::vector<int> table(rows * width, 1), ends(walkers);
  for (int row = 0; row < rows; ++row)
    table[row * width] = row * 3 + 8;
  [[tornado::parallel]] for (int w = 0; w < walkers; ++w) {
    int row = w;
    for (int hop = 0; hop < 2 + count; ++hop) {
      int sum = 0;
      for (int k = 0; k < width; ++k)
        sum += table[row * width + k];
      row = sum % rows;
    }
    ends[w] = row;
  }
  std::printf("%d %d %d\n", ends[0], ends[1], ends[2]);
}
