// 'omp atomic' in a loop is atomic towards every host thread, so no thread's update is lost.
// RUN: %check %s --fall-back must --launches 1 -- --openmp-loops -fopenmp
#include <atomic>
#include <chrono>
#include <cstdio>
#include <thread>
#include <vector>

int main() {
  const int events = 2000, kinds = 16;
  std::vector<int> kind(events);
  std::vector<long> tally(kinds);
#pragma omp parallel for
  for (int e = 0; e < events; ++e)
    kind[e] = e * 7 % kinds;

  std::atomic<bool> finished = false;
  long fromListener = 0;
  std::thread listener([&] {
    for (; !finished; ++fromListener) {
#pragma omp atomic
      tally[fromListener % kinds] += 1;
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
  });
  for (int round = 0; round < 20; ++round) {
#pragma omp parallel for
    for (int e = 0; e < events; ++e) {
#pragma omp atomic
      tally[kind[e]] += 1;
    }
  }
  finished = true;
  listener.join();

  long total = 0;
  for (long count : tally)
    total += count;
  std::printf("from the loops %ld\n", total - fromListener);
}
