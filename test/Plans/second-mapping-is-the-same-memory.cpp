// Memory that no directive names moves as it does for a bare loop.
// RUN: %build && %t && %discrete %t

#include "../Residency/Inputs/Ring.h"
#include "Inputs/Checks.h"

static void setAll(unsigned *field, unsigned value) {
  [[tornado::parallel]] for (int i = 0; i < length; ++i)
    field[i] = value;
}

static void sum(const unsigned *field, unsigned &total) {
  [[tornado::parallel]] for (int i = 0; i < length; ++i)
    total += field[i];
}

int main() {
  unsigned *first = mapFields(true), *second = first + length;
  unsigned total = 0;
  TaskGraph graph("g");
  graph.task("set", setAll, first, 1)
      .task("sum", sum, second, total)
      .task("edit", [&] { first[5] = 11; })
      .task("again", sum, second, total);
  ExecutionPlan(graph.snapshot()).withWarmUpIterations(1).execute();
  EXPECT(total == 4 * length + 20);
}
