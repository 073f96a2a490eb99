// Each of these throws before any task has run, and leaves the plan usable.
// RUN: %build && env TORNADO_FALLBACK=warn %t | FileCheck %s
// RUN: %oclgrind %t | FileCheck %s

// A thread-level task never falls back.
// RUN: env TORNADO_OFFLOAD=never not %t | FileCheck %s --check-prefix=NEVER
// NEVER: error: task 'g.t': a thread-level task runs only on a device: {{.*}}'never'
// RUN: not %t call 2>&1 | FileCheck %s --check-prefix=CALL
// CALL: error: the thread-level task shift at {{.*}} was called outside a plan
// RUN: g++ -std=c++20 -w -I%buildtree/include %s -L%lib -ltornado -Wl,-rpath,%lib -o %t.gcc
// RUN: not %t.gcc | FileCheck %s --check-prefix=GCC
// GCC: error: task 'g.t': its function has no kernel; build that with tornado-cc

#include "Inputs/Run.h"

void shift(KernelContext context, std::span<int> data, const int *terms,
           long size) {
  auto local = context.allocateLocalArray<int>(size);
  local[context.localIdx] = data[context.globalIdx] + terms[context.localIdx];
  context.localBarrier();
  data[context.globalIdx] =
      local[(context.localIdx + 1) % context.localGroupSizeX];
}

int main(int count, char **) {
  Ints data = counting(8), terms(4, 10), stranger(4);
  if (count > 1)
    shift(KernelContext(), data, terms.data(), 4);
  int runs = 0;
  long size = 4;
  const int *source = terms.data();
  TaskGraph graph("g");
  graph.transferToDevice(EveryExecution, data, terms)
      .task("before", [&] { ++runs; })
      .task("t", shift, KernelContext(), data, std::ref(source), std::ref(size))
      .transferToHost(EveryExecution, data);
  ExecutionPlan plan(graph.snapshot());
  auto attempt = [&](const WorkerGrid &grid) {
    printError(
        [&] { plan.withGridScheduler(GridScheduler("g.t", grid)).execute(); });
  };

  // CHECK: error: task 'g.t': it has no grid; give it one with withGridScheduler
  printError([&] { plan.execute(); });
  // CHECK-NEXT: error: task 'g.t': its grid has no local work size
  attempt(WorkerGrid1D(8));
  // CHECK-NEXT: error: task 'g.t': its grid [8, 1, 1] is no multiple of its local work size [3, 1, 1]
  attempt(threads(8, 3));
  // CHECK-NEXT: error: task 'g.t': the local work size [65536, 1, 1] is too large
  attempt(threads(65536, 65536));
  WorkerGrid1D huge(1L << 33);
  huge.setLocalWork(4);
  // CHECK-NEXT: error: task 'g.t': its grid [8589934592, 1, 1] is too large
  attempt(huge);
  // CHECK-NEXT: error: task 'g.t': each work-group needs 1073741824 bytes of local memory
  size = 1 << 28;
  attempt(threads(8, 4));
  // CHECK-NEXT: error: task 'g.t': each work-group needs 1099511627776 bytes of local memory
  size = -1;
  attempt(threads(8, 4));
  size = 4;
  // CHECK-NEXT: error: task 'g.t': it uses 'terms', which is no buffer that its graph names
  source = stranger.data();
  attempt(threads(8, 4));
  EXPECT(runs == 0 && data == counting(8));

  source = terms.data();
  // CHECK-NEXT: nothing was thrown
  attempt(threads(8, 4));
  EXPECT(runs == 1 && data == Ints({11, 12, 13, 10, 15, 16, 17, 14}));
}
