// RUN: %build && %discrete %t

#include "Inputs/Checks.h"

int main() {
  Ints numbers(1000);
  TaskGraph first("first"), second("second");
  first.transferToDevice(EveryExecution, numbers)
      .task("t", addTo, numbers, 1)
      .persistOnDevice(numbers);
  second.consumeFromDevice(numbers)
      .task("t", addTo, numbers, 2)
      .transferToHost(EveryExecution, numbers);
  ExecutionPlan plan(first.snapshot(), second.snapshot());

  const ProfilerResult profile = profileOf(plan);
  EXPECT(numbers[999] == 3);
  EXPECT(profile.getTotalBytesCopyIn() == 4000);
  EXPECT(profile.getTotalBytesCopyOut() == 4000);
  EXPECT(profile.getKernelDispatchTime().count() > 0);
  EXPECT(profile.getTotalTime() >= profile.getKernelDispatchTime());
  EXPECT(profile.getDataTransfersTime() > profile.getDeviceReadTime());

  const ProfilerResult none =
      plan.withoutProfiler().execute().getProfilerResult();
  EXPECT(numbers[999] == 6 && none.getTotalTime().count() == 0);

  try {
    plan.withMemoryLimit(1000).execute();
    return 1;
  } catch (const OutOfMemoryError &error) {
    EXPECT(error.bytesNeeded() == 4000 && error.bytesAllowed() == 1000);
  }
}
