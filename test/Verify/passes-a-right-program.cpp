// Every effect happens once, and rounding is no difference.
// RUN: tornado-cc -O2 -std=c++20 %s -o %t
// RUN: %t > %t.expected
// RUN: tornado --verify %t 2> %t.log | diff %t.expected -
// RUN: %discrete tornado --verify %t 2>> %t.log | diff %t.expected -
// RUN: FileCheck %s --implicit-check-not=tornado < %t.log
// CHECK-COUNT-2: tornado: --verify: 9 of 9 launches gave the sequential result
//
// RUN: not tornado --verify --tolerance 0 %t 2>&1 | FileCheck %s --check-prefix=EXACT
// EXACT: of 'totals' is {{.*}} on the device
// EXACT: raise --tolerance

#include <cmath>
#include <cstdio>
#include <tornado/Tornado.h>

struct Body {
  float mass;
  int hits;
};

constexpr int n = 10000;
static long calls;

static void doubleAll(int *values, int count) {
  [[tornado::parallel]] for (int i = 0; i < count; ++i)
    values[i] *= 2;
}

int main() {
  std::vector<Body> bodies(n);
  std::vector<float> totals(n);
  int bins[7] = {}, heaviest = 0;
  float sum = 1, most = 0;
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    bodies[i].mass += 1.0f / (1 + i * 37 % 1001);
    ++bodies[i].hits;
  }
  [[tornado::parallel]] for (int i = 0; i < n; ++i) {
    bins[i * i % 7] += bodies[i].hits;
    ++calls;
  }
  [[tornado::parallel]] for (int i = 0; i < n; ++i)
    totals[i] = sum += bodies[i].mass;
  [[tornado::parallel]] for (int i = 1; i < n; ++i)
    if (bodies[i].mass > most)
      most = bodies[heaviest = i].mass;
  [[tornado::parallel]] for (int i = 0; i < 3; ++i)
    std::printf("bin %d: %d\n", i, bins[i]);

  std::vector<std::vector<int>> rows(20, std::vector<int>(30, 1));
  [[tornado::parallel]] for (int i = 0; i < 20; ++i)
    doubleAll(rows[i].data(), 30);

  std::vector<int> kept(n, 1);
  tornado::TaskGraph graph("g");
  graph.transferToDevice(tornado::DataTransferMode::FirstExecution, kept);
  graph.transferToHost(tornado::DataTransferMode::UnderDemand, kept);
  graph.task("t", doubleAll, kept.data(), n);
  tornado::ExecutionPlan plan(graph.snapshot());
  plan.execute();
  plan.execute();
  tornado::ExecutionResult result = plan.execute();
  const int unasked = kept[9];
  result.transferToHost(kept);
  std::printf("%ld %.1f %d %d %d %d\n", calls, sum, heaviest, rows[3][4],
              unasked, kept[9]);
}
