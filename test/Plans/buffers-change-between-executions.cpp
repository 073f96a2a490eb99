// RUN: %build && %discrete %t

#include "Inputs/Checks.h"

int main() {
  Ints numbers(10), other(300, 5);
  int term = 1;
  TaskGraph graph("g");
  graph.transferToDevice(FirstExecution, numbers)
      .task("add", addTo, numbers, std::ref(term))
      .transferToHost(EveryExecution, numbers);
  ExecutionPlan plan(graph.snapshot());
  plan.withCUDAGraph().execute();
  numbers.assign(100000, 7);
  term = 2;
  plan.execute();
  EXPECT(numbers == Ints(100000, 9));
  numbers.swap(other);
  plan.execute();
  EXPECT(numbers == Ints(300, 7) && other == Ints(100000, 9));

  // A task may grow a named buffer, and so move it.
  graph.task("grow", [&] {
    numbers.resize(2 * numbers.size(), 1);
    addTo(numbers, 10);
  });
  ExecutionPlan(graph.snapshot()).withWarmUpIterations(1).execute();
  EXPECT(numbers.size() == 1200 && numbers[0] == 31 && numbers[300] == 23 &&
         numbers[1199] == 11);
}
