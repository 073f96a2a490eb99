// RUN: %build && %t %S/Inputs/copy.ptx | FileCheck %s

#include "Inputs/Program.h"

#include <span>

/// It asks for more than a kernel gets unasked.
void reverse(KernelContext context, std::span<int> data) {
  auto local = context.allocateLocalArray<int>(20'000);
  local[context.localIdx * 300] = data[context.globalIdx];
  context.localBarrier();
  data[context.globalIdx] = local[(63 - context.localIdx) * 300];
}

void setFirst(NativeContext native, DeviceArray<int> array) {
  EXPECT(currentContext() == native.cudaContext());
  EXPECT(cuMemsetD32Async(array.cudaAddress(), 40, 1, native.cudaStream()) ==
         Success);
}

template <typename... Arguments>
void attempt(const char *file, const Arguments &...arguments) {
  TaskGraph graph("g");
  graph.prebuiltTask("p", "copy", file, arguments...);
  try {
    ExecutionPlan(graph.snapshot()).execute();
  } catch (const Error &error) {
    std::puts(error.what());
  }
}

// NOLINTNEXTLINE(bugprone-exception-escape): that fails the test.
int main(int, char **words) {
  Ints numbers(64);
  // These are held back to be sent as a graph, and must still come first.
  for (int round = 0; round < 50; ++round)
    addTo(numbers, 1);
  withDeviceData(setFirst, updates(numbers));
  addTo(numbers, 1);
  EXPECT(numbers[0] == 41 && numbers[1] == 51);

  TaskGraph graph("g");
  graph.transferToDevice(EveryExecution, numbers)
      .task("before", addTo, numbers, 1)
      .nativeTask("set", setFirst, updates(numbers))
      .task("reverse", reverse, KernelContext(), numbers)
      .transferToHost(EveryExecution, numbers);
  WorkerGrid1D grid(64);
  grid.setLocalWork(64);
  ExecutionPlan plan(graph.snapshot());
  plan.withGridScheduler(GridScheduler("g.reverse", grid))
      .withCUDAGraph()
      .execute();
  EXPECT(numbers[0] == 52 && numbers[63] == 40);
  plan.withIntraPlanConcurrency().execute();
  EXPECT(numbers[0] == 41 && numbers[1] == 53 && numbers[63] == 40);

  try {
    withDeviceData(
        [](NativeContext, DeviceArray<int> array) { array.openclBuffer(); },
        updates(numbers));
  } catch (const Error &error) {
    // CHECK: an OpenCL handle was asked for, but the device is CUDA's
    std::puts(error.what());
  }
  // CHECK-NEXT: the kernel takes 3 arguments, and was given 2
  attempt(words[1], writes(numbers), 1);
  // CHECK-NEXT: argument 3 is a number of 8 bytes
  attempt(words[1], writes(numbers), reads(numbers), 1.0);
  // CHECK-NEXT: argument 3 must be an integer
  attempt(words[1], writes(numbers), reads(numbers), 1.F);
  // CHECK-NEXT: it has no grid
  attempt(words[1], writes(numbers), reads(numbers), 1);
}
