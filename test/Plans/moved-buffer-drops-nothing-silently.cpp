// RUN: %build && %t | FileCheck %s
// CHECK-COUNT-6: error: {{.*}}a buffer has moved or changed its size while only the device had its results

#include "Inputs/Checks.h"

static void fill(Ints &numbers, const Ints &from) {
  [[tornado::parallel]] for (std::size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = from[i % 10] + 1;
}

template <typename Change>
static void checkRefused(Change change, bool executes = true) {
  Ints years(1000, 20);
  years.reserve(2000);
  TaskGraph graph("g");
  graph.transferToDevice(FirstExecution, years).task("age", addTo, years, 1);
  ExecutionPlan plan(graph.snapshot());
  const ExecutionResult result = plan.execute();
  change(years);
  printError(
      [&] { (executes ? plan.execute() : result).transferToHost(years); });
  plan.execute().transferToHost(years);
  EXPECT(years[0] == 21);

  // Nothing is at stake once the results have come back.
  change(years);
  const int before = years[0];
  plan.execute().transferToHost(years);
  EXPECT(years[0] == before + 1);
}

int main() {
  checkRefused([](Ints &years) { years.push_back(0); });
  checkRefused([](Ints &years) { years.pop_back(); });
  checkRefused([](Ints &years) { years.erase(years.begin()); });
  checkRefused([](Ints &years) { years.reserve(2 * years.capacity()); });
  checkRefused([](Ints &years) { Ints(years).swap(years); });
  checkRefused([](Ints &years) { years.push_back(0); }, /*executes=*/false);

  // Results that the next execution overwrites are not missed, and two named
  // buffers may swap.
  Ints now(100), next(100), scratch(100);
  TaskGraph graph("g");
  graph.persistOnDevice(now, next, scratch)
      .task("first", fill, scratch, now)
      .task("second", fill, next, scratch);
  ExecutionPlan plan(graph.snapshot());
  plan.execute();
  scratch.resize(5000);
  now.swap(next);
  plan.execute().transferToHost(now, next);
  EXPECT(now == Ints(100, 2) && next == Ints(100, 4));
}
