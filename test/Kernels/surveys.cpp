// A forced variant has the device survey even such small loops. The iterations
// share only elements that they update alike, or that none of them writes.
// RUN: env TORNADO_VARIANT=0 %check %s --modes oclgrind,oclgrind-cpu \
// RUN:   --kernels survey,cpu_survey

#include <cstdio>
#include <vector>

int main() {
  const int n = 301;
  std::vector<int> place(n), cells(2L * n + 5, 2);
  std::vector<char> marks(n);
  for (int i = 0; i < n; ++i)
    place[i] = i * 17 % n;
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    cells[place[i]] = cells[n + place[place[i]] / 2] + i;
    cells[2 * n + place[i] % 5] += i;
    marks[place[i]] = char(i);
  }
  unsigned hash = 0;
  for (int i = 0; i < 2 * n + 5; ++i)
    hash = hash * 31 + cells[i] + marks[i % n];
  std::printf("%u\n", hash);
}
