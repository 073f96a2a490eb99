// RUN: tornado-cc -O2 -std=c++20 %s -o %t
// RUN: not %discrete tornado --verify %t 2>&1 | FileCheck %s
// CHECK: element 0 of '{{.*}}' is 0.25 on the device but 15.25 in the sequential

#include <tornado/Tornado.h>

int main() {
  std::vector<int> target(16);
  std::vector<float> out(16);
  tornado::TaskGraph graph("g");
  graph.transferToHost(tornado::DataTransferMode::EveryExecution, out);
  graph.task("t", [&] {
    [[tornado::parallel(unchecked)]] for (int i = 0; i < 16; ++i)
      out[i == 0 || i == 15 ? target[i] : i] = i + 0.25f;
  });
  tornado::ExecutionPlan(graph.snapshot()).execute();
}
