// Those of drivers and plans, and OpenMP's idle workers, are not the program's.
// RUN: tornado-cc -O2 -std=c++20 -fopenmp %s -o %t
// RUN: env OMP_NUM_THREADS=3 %t | FileCheck %s
// CHECK: at first 1, after a plan 1, after OpenMP 1, with a thread 0, after it 1

#include <cstdio>
#include <future>
#include <tornado/AbiCalls.h>
#include <tornado/Tornado.h>

static int numbers[100];

int main() {
  std::printf("at first %d", tornado_is_alone());
  tornado::TaskGraph graph("g");
  graph.task("fill", [] {
    [[tornado::parallel]] for (int &number : numbers)
      number = 1;
  });
  tornado::ExecutionPlan plan(graph.snapshot());
  plan.withIntraPlanConcurrency().execute();
  std::printf(", after a plan %d", tornado_is_alone());
#pragma omp parallel
  std::fflush(stdout);
  std::printf(", after OpenMP %d", tornado_is_alone());
  std::promise<void> end;
  std::thread other([&] { end.get_future().wait(); });
  std::printf(", with a thread %d", tornado_is_alone());
  end.set_value();
  other.join();
  std::printf(", after it %d\n", tornado_is_alone());
}
