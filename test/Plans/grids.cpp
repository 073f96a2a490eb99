// RUN: %build && %t 2>&1 | FileCheck %s && %discrete %t 2>&1 | FileCheck %s
//
// CHECK:      Task info: g.fill,
// CHECK:      Global work size : [32, 8, 1]
// CHECK-NEXT: Local work size : [16, 4, 1]
// CHECK:      gets work-groups of 256 items, not 512
// CHECK:      Task info: g.sum,
// CHECK:      Local work size : [256, 1, 1]

#include "Inputs/Checks.h"

int main() {
  Ints cells(67 * 131);
  long sum = 0;
  TaskGraph graph("g");
  graph
      .task("fill",
            [&] {
              [[tornado::parallel]] for (int r = 0; r < 67; ++r)
                  [[tornado::parallel]]
                for (int c = 0; c < 131; ++c)
                  cells[r * 131 + c] += r * 131 + c;
            })
      .task("sum", [&] {
        [[tornado::parallel]] for (const int cell : cells)
          sum += cell;
      });
  WorkerGrid2D small(30, 5);
  small.setLocalWork(16, 4);
  WorkerGrid3D spare(40, 3, 2);
  spare.setLocalWork(128, 2, 2);
  ExecutionPlan(graph.snapshot())
      .withGridScheduler(
          GridScheduler("g.fill", small).addWorkerGrid("g.sum", spare))
      .withThreadInfo()
      .execute();
  EXPECT(cells == counting(cells.size()) && sum == 8777L * 8776 / 2);
}
