// The modes hold whether or not the device shares the host's memory.
// RUN: %build && %t && %discrete %t
// RUN: tornado-cc -O0 -std=c++20 %s -o %t && %t

#include "Inputs/Checks.h"

static void step(const Ints &once, const Ints &always, Ints &out, Ints &total) {
  [[tornado::parallel]] for (std::size_t i = 0; i < out.size(); ++i) {
    out[i] = once[i] + always[i] + 100 * once[0];
    total[i] += out[i];
  }
}

static void look(const Ints &once, int &seen) { seen = once[7]; }

int main() {
  Ints once(5000, 1), always(5000, 10), out(5000), total(5000);
  int seen = 0;
  TaskGraph graph("modes");
  graph.transferToDevice(FirstExecution, once, total)
      .transferToDevice(EveryExecution, always)
      .task("step", step, once, always, out, total)
      .task("look", look, once, std::ref(seen))
      .transferToHost(EveryExecution, out)
      .transferToHost(UnderDemand, total);
  ExecutionPlan plan(graph.snapshot());
  EXPECT(profileOf(plan).getTotalBytesCopyIn() == 60000);
  EXPECT(out[7] == 111 && total[7] == 0);

  // Neither loops nor host code see an edit that is not uploaded, and it stays.
  once[0] = once[7] = 1000;
  always[7] = 20;
  const ExecutionResult result = plan.execute();
  EXPECT(out[7] == 121 && seen == 1 && once[7] == 1000);
  EXPECT(result.getProfilerResult().getTotalBytesCopyIn() == 20000);

  result.transferToHost(std::span(total).subspan(7, 2));
  EXPECT(total[6] == 0 && total[7] == 232 && total[8] == 222 && total[9] == 0);
  total[7] = -1;
  result.transferToHost(total);
  EXPECT(total[6] == 222 && total[7] == 232);

  EXPECT(plan.getCurrentDeviceMemoryUsage() == 80000);
  EXPECT(plan.freeDeviceMemory().getCurrentDeviceMemoryUsage() == 0);
  plan.execute();
  EXPECT(out[7] == 101020 && seen == 1000);
}
