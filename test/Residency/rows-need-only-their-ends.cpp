// The host finds the rows of a table without a visit to each element. Rows that
// start at odd places take no vectors.
// RUN: %check %s --modes discrete,cpu --launches 4
// RUN: env TORNADO_VARIANT=1 %check %s --modes discrete,oclgrind --launches 4
// RUN: tornado-cc -O2 %s -o %t
// RUN: %discrete tornado --summary %t 2>&1 | FileCheck %s
// CHECK: iterations replayed on the host: {{[0-9]?[0-9]?[0-9]($|;)}}

#include <cstdio>
#include <vector>

static void smooth(float **to, float **from, int rows, int columns) {
  [[tornado::parallel]]
  for (int y = 1; y < rows - 1; ++y) [[tornado::parallel]]
    for (int x = 1; x < columns - 1; ++x)
      to[y][x] = from[y - 1][x] + from[y + 1][x] - from[y][x - 1];
}

int main() {
  constexpr int rows = 43, columns = 267;
  for (const int stagger : {0, 1}) {
    std::vector<std::vector<float>> storage;
    std::vector<float *> tables[2];
    for (int k = 0; k < 2 * rows; ++k) {
      std::vector<float> &row = storage.emplace_back(columns + 3);
      for (int x = 0; x < columns + 3; ++x)
        row[x] = static_cast<float>((k * 7 + x) % 23);
      tables[k % 2].push_back(row.data() + k % 3 * stagger);
    }
    smooth(tables[0].data(), tables[1].data(), rows, columns);
    smooth(tables[1].data(), tables[0].data(), rows, columns);
    unsigned hash = 0;
    for (const std::vector<float> &row : storage)
      for (const float value : row)
        hash = hash * 31 + static_cast<int>(value);
    std::printf("%u\n", hash);
  }
}
