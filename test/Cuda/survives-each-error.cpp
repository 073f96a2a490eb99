// Whichever call into the driver fails, the answer is right or the program
// stops with the driver's error.
// RUN: %build && %python %S/Support/inject.py %t

#include "Inputs/Program.h"

#include <algorithm>

static void addOften(Ints &numbers, const int &term) {
  for (int round = 0; round < 3; ++round)
    addTo(numbers, term);
}

template <typename T>
void refill(Ints &numbers, T pattern) {
  addTo(numbers, 1);
  T *elements = reinterpret_cast<T *>(numbers.data());
  std::fill_n(elements, numbers.size() * sizeof(int) / sizeof(T), pattern);
  addTo(numbers, 0);
  EXPECT(elements[1001] == pattern);
}

int main() try {
  // The second loop's array takes in the first's, by a copy on the device.
  Ints numbers(1 << 19);
  int *data = numbers.data();
  for (const int count : {1000, 4000}) [[tornado::parallel]]
    for (int i = 0; i < count; ++i)
      data[i] += 1;

  // Each width of element has its own way to be filled on the device.
  Ints filled(1 << 15);
  refill<char>(filled, 1);
  refill<short>(filled, 0x0102);
  refill<int>(filled, 0x01020304);
  refill<long>(filled, 0x0102030405060708);

  // A column goes both ways in one copy.
  addTo(filled, 1);
  for (std::size_t row = 0; row < filled.size(); row += 512)
    filled[row] -= 1;
  addTo(filled, 0);
  EXPECT(filled[512] == 0x05060708 && filled[514] == 0x05060709);

  int term = 0;
  TaskGraph graph("g");
  graph.transferToDevice(EveryExecution, numbers)
      .task("add", addOften, numbers, std::ref(term))
      .transferToHost(EveryExecution, numbers);
  ExecutionPlan plan(graph.snapshot());
  // Kernels overlap in a graph only where no profiler's event parts them.
  plan.withCUDAGraph().execute();
  plan.withProfiler(ProfilerMode::Silent).withStagedTransfers();
  for (term = 1; term < 4; ++term)
    plan.execute();
  plan.withIntraPlanConcurrency().execute();
  for (int i = 0; i < std::ssize(numbers); ++i)
    EXPECT(numbers[i] == 30 + (i < 1000) + (i < 4000));
  std::puts("right");
} catch (const Error &error) {
  std::fprintf(stderr, "tornado: error: %s\n", error.what());
  return 1;
}
