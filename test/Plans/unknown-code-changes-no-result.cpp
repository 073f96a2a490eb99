// RUN: %build && %t && %discrete %t
// RUN: tornado-cc -O0 -std=c++20 %s -o %t && %t

#include "Inputs/Checks.h"

#include <atomic>
#include <mutex>
#include <sstream>

static void accumulate(const Ints &signal, Ints &out, Ints &total) {
  [[tornado::parallel]] for (std::size_t i = 0; i < out.size(); ++i) {
    out[i] = signal[i];
    total[i] += signal[i];
  }
}

template <typename Aside>
static void checkWith(Aside aside) {
  Ints signal(1000, 1), out(1000), total(1000);
  TaskGraph graph("g");
  graph.transferToDevice(EveryExecution, signal)
      .task("first", addTo, signal, 1)
      .task("before", aside)
      .task("second", addTo, signal, 1)
      .task("accumulate", accumulate, signal, out, total)
      .task("after", aside)
      .transferToHost(EveryExecution, out)
      .transferToHost(UnderDemand, total);
  ExecutionPlan plan(graph.snapshot());
  const ExecutionResult result = plan.withWarmUpIterations(2).execute();
  EXPECT(out == Ints(1000, 3) && signal == Ints(1000, 1) &&
         total == Ints(1000));
  result.transferToHost(total, signal);
  EXPECT(total == Ints(1000, 9) && signal == Ints(1000, 3));
}

/// An input that host code uses comes back whole, as the execution leaves it.
template <typename Use>
static void checkComesBack(Use use, int expected) {
  Ints signal(1000);
  TaskGraph graph("g");
  graph.transferToDevice(EveryExecution, signal)
      .task("first", addTo, signal, 1)
      .task("use", use, signal)
      .task("second", addTo, signal, 1);
  ExecutionPlan(graph.snapshot()).withWarmUpIterations(1).execute();
  EXPECT(signal[0] == expected && signal[999] == 4);
}

int main() {
  std::ostringstream log;
  std::mutex mutex;
  std::atomic<int> progress = 0;
  checkWith([] {});
  checkWith([&] { log << "step " << progress << '\n'; });
  checkWith([&] { const std::scoped_lock lock(mutex); });
  checkWith([&] { ++progress; });

  int seen = 0;
  checkComesBack([&](const Ints &signal) { seen = signal[0]; }, 4);
  EXPECT(seen == 3);
  checkComesBack(
      [&](Ints &signal) {
        const std::scoped_lock lock(mutex);
        signal[0] += 100;
      },
      204);
}
