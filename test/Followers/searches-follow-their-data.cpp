// A check of every element after each step fetches nothing while it passes. The
// host runs the iteration that fails it.
//
// RUN: %check %s --modes discrete --launches 250 --max-bytes 40000000

#include <cstdio>
#include <vector>

int main() {
  const int count = 300000;
  std::vector<int> levels(count);
  for (int step = 0;; ++step) {
    [[tornado::parallel]]
    for (int i = 0; i < count; ++i)
      levels[i] += i % 1000 == 777 && i > 5000 ? 2 : 1;
    for (int i = 0; i < count; ++i)
      if (levels[i] > 300) {
        std::printf("step %d overflows at %d\n", step, i);
        return 0;
      }
  }
}
