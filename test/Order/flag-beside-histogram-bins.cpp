// A small array may hold a flag in one element and a histogram in the others; it is shared, not an iteration's scratch.
// RUN: %check %s --modes reversed,cpu
#include <cstdio>
#include <vector>

int main() {
  constexpr int grades = 16, saw_missing = grades;
  const int n = 6000;
  std::vector<int> grade(n);
  for (int i = 0; i < n; ++i)
    grade[i] = int(unsigned(i) * 2654435761u >> 20) % (grades + 1) - 1;

  int summary[grades + 1] = {};
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    if (grade[i] < 0)
      summary[saw_missing] = 1;
    else
      ++summary[grade[i]];
  }

  for (int count : summary)
    std::printf("%d ", count);
  std::printf("\n");
}
