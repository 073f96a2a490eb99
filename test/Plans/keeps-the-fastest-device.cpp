// The task's own host code makes the first two executions, or the next two, slow.
// RUN: %build
// RUN: %twodevices %t | FileCheck %s
// CHECK:      0:0 0:0 0:1 0:1 0:1 0:1
// CHECK-NEXT: 0:0 0:0 0:1 0:1 0:0 0:0

#include "Inputs/Checks.h"

#include <thread>

int main() {
  for (const int slow : {0, 1}) {
    Ints state(100);
    int run = 0;
    TaskGraph graph("g");
    graph.transferToDevice(FirstExecution, state)
        .task("add", addTo, state, 1)
        .task("sleep",
              [&] {
                if (run / 2 == slow)
                  std::this_thread::sleep_for(std::chrono::milliseconds(500));
              })
        .transferToHost(EveryExecution, state);
    ExecutionPlan plan(graph.snapshot());
    plan.withDynamicReconfiguration();
    for (; run < 6; ++run) {
      const std::string log = profileOf(plan).getProfileLog();
      std::printf("%s ", log.substr(log.find("\"id\": ") + 7, 3).c_str());
    }
    std::puts("");
    EXPECT(state[99] == 6);
  }
}
