// Data stays on the device between tasks that are plain functions from
// tornado-cc. Any other task is taken to read and write every buffer.
// RUN: tornado-cc -O2 -c %S/Inputs/Kernels.cpp -o %t.o
// RUN: g++ -std=c++20 -w %s %t.o -I%S/../../runtime/include -L%lib -Wl,-rpath,%lib -ltornado -o %t
// RUN: %discrete %t
// REQUIRES: g++

#include "Inputs/Checks.h"

void scale(Ints &numbers, int factor);

int main() {
  Ints numbers(1000, 1);
  TaskGraph graph("g");
  graph.transferToDevice(EveryExecution, numbers)
      .task("a", scale, numbers, 2)
      .task("b", scale, numbers, 3)
      .transferToHost(EveryExecution, numbers);
  ExecutionPlan plan(graph.snapshot());
  const ProfilerResult profile = profileOf(plan.withPreCompilation());
  EXPECT(numbers[999] == 6 && profile.getTotalBytesCopyOut() == 4000);
  EXPECT(profile.getCompileTime().count() == 0);

  graph.task("unknown", [&] { numbers[5] += numbers[6]; })
      .task("c", scale, numbers, 2);
  ExecutionPlan(graph.snapshot()).execute();
  EXPECT(numbers[5] == 144 && numbers[6] == 72);
}
