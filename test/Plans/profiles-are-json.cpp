// RUN: %build
// RUN: %discrete tornado --dumpProfiler %t.json --trace %t.trace %t
// RUN: %python -m json.tool --compact %t.json | FileCheck %s
// CHECK:      "graphs":["12"],"execution":1,"totalTimeNs":{{[1-9][0-9]*}},
// CHECK-SAME: "name":"12.q\"\\\n\ufffd","devices":[{"id":"0:0",
// CHECK-SAME: "kernelTimeNs":{{[1-9][0-9]*}},{{[^{]*}}"copyInBytes":400,"copyOutBytes":0,"launches":1}
// CHECK-SAME: "execution":2,
// CHECK-SAME: "loops":[{"name":"addTo ({{.*}}Checks.h:{{[0-9]+}})",{{.*}}"launches":3}
//
// RUN: %python -m json.tool --compact %t.trace | FileCheck %s --check-prefix=TRACE
// TRACE-DAG: "cat":"kernel","ph":"X","ts":{{[0-9.]+}},"dur":{{[0-9.]+}},"pid":1,"tid":{{[0-9]+}},"args":{"task":"12.q\"
// TRACE-DAG: "cat":"download",{{[^{]*}}{"task":"12","device":"0:0","bytes":400}
//
// RUN: tornado --enableProfiler console %t 2>&1 >/dev/null | FileCheck %s --check-prefix=CONSOLE
// CONSOLE: "tasks": [
// CONSOLE: "loops": [
// RUN: tornado --enableProfiler silent %t 2>&1 | count 0
//
// RUN: not tornado --trace %t.none/x %t 2>&1 | FileCheck %s --check-prefix=UNWRITABLE
// UNWRITABLE: TORNADO_TRACE_FILE is '{{.*}}.none/x', which cannot be written (No such file

#include "Inputs/Checks.h"

int main() {
  Ints numbers(100);
  for (int round = 0; round < 3; ++round)
    addTo(numbers, 1);
  TaskGraph graph("12");
  graph.task("q\"\\\n\xff", addTo, numbers, 1)
      .transferToHost(EveryExecution, numbers);
  ExecutionPlan(graph.snapshot()).withWarmUpIterations(1).execute();
  EXPECT(numbers[0] == 5);
}
