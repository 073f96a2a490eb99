// Whichever call into the driver fails, the answer is right or the program
// stops with the driver's error.
// RUN: %build && %python %S/Support/inject.py %t

#include "Inputs/Program.h"

static void addOften(Ints &numbers, const int &term) {
  for (int round = 0; round < 3; ++round)
    addTo(numbers, term);
}

int main() try {
  // The second loop's array takes in the first's, by a copy on the device.
  Ints numbers(1 << 19);
  int *data = numbers.data();
  for (const int count : {1000, 4000}) [[tornado::parallel]]
    for (int i = 0; i < count; ++i)
      data[i] += 1;

  int term = 0;
  TaskGraph graph("g");
  graph.transferToDevice(EveryExecution, numbers)
      .task("add", addOften, numbers, std::ref(term))
      .transferToHost(EveryExecution, numbers);
  ExecutionPlan plan(graph.snapshot());
  plan.withCUDAGraph().withProfiler(ProfilerMode::Silent).withStagedTransfers();
  for (term = 1; term < 3; ++term)
    plan.execute();
  plan.withIntraPlanConcurrency().execute();
  for (int i = 0; i < std::ssize(numbers); ++i)
    EXPECT(numbers[i] == 18 + (i < 1000) + (i < 4000));
  std::puts("right");
} catch (const Error &error) {
  std::fprintf(stderr, "tornado: error: %s\n", error.what());
  return 1;
}
