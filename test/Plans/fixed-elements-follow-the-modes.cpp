// A stub reads and writes such elements on the host, and a loop that falls back
// runs there. Neither may show in the user's arrays.
// RUN: %build && %t && %discrete %t
// RUN: env OCL_ICD_VENDORS=%t.none TORNADO_FALLBACK=silent %t

#include "Inputs/Checks.h"

static void shift(const Ints &x, Ints &y, Ints &total) {
  [[tornado::parallel]] for (std::size_t i = 0; i < y.size(); ++i) {
    y[i] = x[i] - x[0];
    total[0] += x[i];
  }
}

int main() {
  Ints x(1000), y(1000, 5), total(1), kept(100);
  TaskGraph graph("g");
  graph.transferToDevice(EveryExecution, x, total)
      .transferToDevice(FirstExecution, kept)
      .task("add", addTo, x, 2)
      .task("shift", shift, x, y, total)
      .task("host", [&] { ++kept[0]; })
      .transferToHost(EveryExecution, y);
  ExecutionPlan plan(graph.snapshot());
  plan.withWarmUpIterations(2);
  kept[5] = 100;
  const ExecutionResult result = plan.execute();
  EXPECT(x == Ints(1000) && y == Ints(1000) && total[0] == 0 && kept[5] == 100);
  result.transferToHost(total, kept);
  EXPECT(total[0] == 2000 && kept[0] == 3 && kept[5] == 0);
}
