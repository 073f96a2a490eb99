// Data chooses a row and its direction, and the host finds its extent without a
// visit to each element. A row that wraps around is still visited.
// RUN: %check %s --modes discrete,cpu --launches 3
// RUN: tornado-cc -O2 %s -o %t
// RUN: %discrete tornado --summary %t 2>&1 | FileCheck %s
// CHECK-DAG: iterations replayed on the host: {{[0-9]?[0-9]($|;)}}

#include <cstdio>
#include <vector>

int main(int words, char **) {
  const int count = 6 + words, width = 300 + words;
  std::vector<int> table(40UL * width), out(1UL * count * width);
  for (std::size_t at = 0; at < table.size(); ++at)
    table[at] = static_cast<int>(at * 7 % 1001);
  const std::vector<int> rows{9, 3, 30, 3, 17, 2, 38},
      steps{1, -1, 2, -2, 0, -2, 2};
  auto print = [&] {
    unsigned hash = 0;
    for (const int value : out)
      hash = hash * 31 + value;
    std::printf("%u\n", hash);
  };

  [[tornado::parallel]] for (int t = 0; t < count; ++t) [[tornado::parallel]]
    for (int i = 0; i < width; ++i)
      out[t * width + i] = table[rows[t] * width + steps[t] * i];
  print();

  std::vector<int> ring(table.begin(), table.begin() + 256);
  [[tornado::parallel]] for (int t = 0; t < count; ++t) [[tornado::parallel]]
    for (int i = 0; i < width; ++i)
      out[t * width + i] = ring[static_cast<unsigned char>(rows[t] + i)];
  print();

  std::vector<int> bent(table);
  [[tornado::parallel]] for (int t = 0; t < count; ++t) [[tornado::parallel]]
    for (int i = 0; i < width; ++i)
      out[t * width + i] = bent[rows[t] + i * (width - i) / 4];
  print();
}
