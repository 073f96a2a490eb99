// The options reach the driver, keep the order of dependent work, and leave
// nothing behind.
// RUN: %build && %t && env CUDA_DOUBLE_GPUS=hopper %t

#include "Inputs/Program.h"

static void mix(Ints &to, const Ints &from, int term) {
  [[tornado::parallel]] for (std::size_t i = 0; i < to.size(); ++i)
    to[i] = (3 * to[i] + from[i] + term) % 1009;
}

/// Two chains that cross, with a scalar that changes between executions.
template <typename Configure>
static void run(Configure configure) {
  Ints arrays[4];
  int model[4] = {1, 2, 3, 4}, term = 0;
  constexpr int steps[][2] = {{0, 1}, {2, 3}, {1, 0}, {3, 2}, {0, 3}, {2, 1}};
  TaskGraph graph("g");
  for (int index = 0; index < 4; ++index)
    graph.transferToDevice(FirstExecution, arrays[index] = Ints(500, index + 1))
        .transferToHost(EveryExecution, arrays[index]);
  for (const auto &step : steps)
    graph.task(std::to_string(&step - steps), mix, arrays[step[0]],
               arrays[step[1]], std::ref(term));
  ExecutionPlan plan(graph.snapshot());
  configure(plan);
  for (; term < 5; ++term) {
    plan.execute();
    for (const auto &[to, from] : steps)
      model[to] = (3 * model[to] + model[from] + term) % 1009;
    for (int index = 0; index < 4; ++index)
      EXPECT(arrays[index] == Ints(500, model[index]));
  }
}

static long launches() {
  return doubleCalls("cuLaunchKernel") + doubleCalls("cuLaunchKernelEx");
}

int main() {
  run([](ExecutionPlan &) {});
  EXPECT(launches() == 30 && doubleKernelStreams() == 1);
  EXPECT(doubleCalls("cuGraphLaunch") == 0);

  const long alive = doubleObjects();
  run([](ExecutionPlan &plan) { plan.withCUDAGraph(); });
  EXPECT(doubleObjects() == alive);
  // After the first execution, with its uploads, each is one kept graph.
  EXPECT(launches() <= 36);
  EXPECT(doubleCalls("cuGraphLaunch") >= 4);
  EXPECT(doubleCalls("cuGraphInstantiateWithFlags") <= 2);
  EXPECT(doubleCalls("cuGraphExecKernelNodeSetParams") >= 18);

  run([](ExecutionPlan &plan) { plan.withIntraPlanConcurrency(); });
  EXPECT(doubleKernelStreams() > 1 && doubleCalls("cuStreamWaitEvent") > 0);

  run([](ExecutionPlan &plan) {
    plan.withCUDAGraph().withProfiler(ProfilerMode::Silent);
  });
  EXPECT(doubleCalls("cuGraphAddEventRecordNode") > 0);
  run([](ExecutionPlan &plan) {
    plan.withCUDAGraph().withIntraPlanConcurrency();
  });
}
