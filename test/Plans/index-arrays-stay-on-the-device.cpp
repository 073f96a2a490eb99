// Finding the extent of a gather reads its indices on the host. That must not
// show in the user's array.
// RUN: %build && %discrete %t

#include "Inputs/Checks.h"

int main() {
  Ints index(1000), source = counting(5000), out(1000);
  TaskGraph graph("g");
  graph.persistOnDevice(index)
      .task("index",
            [&] {
              [[tornado::parallel]] for (int i = 0; i < 1000; ++i)
                index[i] = 4000 - 3 * i;
            })
      .task("gather", [&] {
        [[tornado::parallel]] for (int i = 0; i < 1000; ++i)
          out[i] = source[index[i]];
      });
  ExecutionPlan(graph.snapshot()).execute();
  EXPECT(out[999] == 1003 && index == Ints(1000));
}
