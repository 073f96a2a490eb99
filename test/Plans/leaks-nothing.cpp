// The device has room for a few plans only. Under PTX, the driver's own count
// of free memory is checked too.
// RUN: %build && %discrete PROBE_MEMORY=200000 %t
// ON-GPU: %t

#include "Inputs/Checks.h"

#include <dlfcn.h>
#include <malloc.h>

template <typename... Arguments>
static void callDriver(const char *name, Arguments... arguments) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  EXPECT(driver && reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name))(
                       arguments...) == 0);
}

static long long freeOnGpu() {
  if (defaultDevice().backend() != Backend::PTX)
    return 0;
  void *context = nullptr;
  std::size_t free = 0, total = 0;
  callDriver("cuDevicePrimaryCtxRetain", &context, 0);
  callDriver("cuCtxPushCurrent_v2", context);
  callDriver("cuMemGetInfo_v2", &free, &total);
  callDriver("cuCtxPopCurrent_v2", &context);
  return free;
}

static void runPlans(int count) {
  for (int number = 0; number < count; ++number) {
    Ints numbers(4000);
    TaskGraph graph("g");
    graph.transferToDevice(EveryExecution, numbers)
        .transferToHost(EveryExecution, numbers);
    for (const char *id : {"a", "b", "c"})
      graph.task(id, addTo, numbers, number);
    ExecutionPlan plan(graph.snapshot());
    switch (number % 10) {
    case 0:
      plan.withCUDAGraph().withProfiler(ProfilerMode::Silent);
      break;
    case 1:
      plan.withConcurrentDevices();
      break;
    case 2:
      plan.withIntraPlanConcurrency();
      break;
    case 3:
      plan.withBatch(9000);
      break;
    default:
      break;
    }
    plan.execute();
    EXPECT(numbers[3999] == 3 * number);
  }
}

int main() {
  runPlans(500);
  const long long gpu = freeOnGpu(), heap = mallinfo2().uordblks;
  runPlans(10'000);
  const long long grown = mallinfo2().uordblks - heap,
                  taken = gpu - freeOnGpu();
  std::printf("the heap grew by %lld bytes, and the GPU's memory by %lld\n",
              grown, taken);
  // The least block on the heap has 32 bytes.
  EXPECT(grown < 16 * 10'000 && taken <= 0);
}
