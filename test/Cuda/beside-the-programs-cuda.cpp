// Loops leave a thread's context and capture mode as they were, run during any
// thread's stream capture, and outlast cudaDeviceReset.
// RUN: %build && %t | FileCheck %s
// CHECK: contexts, captures and resets

// RUN: env CUDA_DOUBLE_GPUS=exclusive %t | FileCheck %s

#include "Inputs/Program.h"

#include <thread>
#include <tornado/DataRegion.h>

/// Each size needs another allocation. The largest are copied through threads.
static void runLoops(std::size_t size) {
  Ints numbers(size, 1);
  addTo(numbers, 2);
  EXPECT(numbers.back() == 3);
  TaskGraph graph("g");
  graph.task("add", addTo, numbers, 4).transferToHost(EveryExecution, numbers);
  ExecutionPlan plan(graph.snapshot());
  plan.withProfiler(ProfilerMode::Silent).withStagedTransfers().execute();
  plan.withIntraPlanConcurrency().execute();
  EXPECT(numbers.front() >= 7 && numbers.front() == numbers.back());
}

static void capture(CaptureMode mode, void (*action)()) {
  Handle stream = nullptr, graph = nullptr;
  EXPECT(cuStreamCreate(&stream, 1) == Success);
  EXPECT(cuStreamBeginCapture_v2(stream, mode) == Success);
  action();
  CaptureMode own = Global;
  EXPECT(cuThreadExchangeStreamCaptureMode(&own) == Success && own == Global);
  EXPECT(cuStreamEndCapture(stream, &graph) == Success);
}

static void reset() { EXPECT(cuDevicePrimaryCtxReset_v2(0) == Success); }

int main() {
  EXPECT(cuInit(0) == Success);
  reset();
  runLoops(100);
  EXPECT(defaultDevice().id() == "1:0" && !currentContext());
  Handle primary = enterPrimaryContext();
  runLoops(1000);
  EXPECT(currentContext() == primary);
  std::printf("contexts");

  capture(Global, [] { runLoops(1 << 20); });
  capture(ThreadLocal, [] { runLoops(10'000); });
  capture(Global, [] { std::thread(runLoops, 20'000).join(); });
  std::printf(", captures and ");

  Ints resident(100), kept(100);
  TaskGraph graph("g");
  graph.transferToDevice(FirstExecution, kept)
      .task("add", addTo, kept, 1)
      .transferToHost(UnderDemand, kept);
  ExecutionPlan plan(graph.snapshot());
  plan.withCUDAGraph().execute();
  {
    const DataRegion region(resident);
    addTo(resident, 1);
    reset();
    addTo(resident, 1);
  }
  EXPECT(resident.back() == 2);
  // A plan cannot know of a reset in time, and says what it has lost.
  try {
    plan.execute();
    EXPECT(false);
  } catch (const Error &error) {
    EXPECT(std::string(error.what()).ends_with("the GPU has been reset"));
  }
  plan.execute().transferToHost(kept);
  EXPECT(kept.back() == 1);
  runLoops(100);
  Ints unseen(100);
  [[tornado::parallel]] for (int i = 0; i < 100; ++i)
    unseen[i] = 2 * i;
  reset();
  EXPECT(unseen[40] == 80);
  std::puts("resets");
  reset();
}
