// The runtime hears of a private block before it first calls the driver, and of
// a second thread likewise. Oclgrind has thread-local objects, whose use after
// their end spoils the heap.
// RUN: %check %s --modes oclgrind --launches 2

#include <cstdio>
#include <thread>
#include <vector>

static void run() {
  std::vector<int> numbers(9000);
  [[tornado::parallel]]
  for (int i = 0; i < 9000; ++i)
    numbers[i] = 3 * i;
  std::printf("%d\n", numbers.back());
}

int main() {
  run();
  std::thread(run).join();
}
