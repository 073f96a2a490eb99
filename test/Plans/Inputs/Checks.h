// What the tests of plans share.

#ifndef TORNADO_TEST_PLANS_INPUTS_CHECKS_H
#define TORNADO_TEST_PLANS_INPUTS_CHECKS_H

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <span>
#include <tornado/Tornado.h>

using namespace tornado;
using enum DataTransferMode;
using Ints = std::vector<int>;

#define EXPECT(condition)                                                      \
  ((condition) ? void()                                                        \
               : (std::printf("line %d: %s is false\n", __LINE__, #condition), \
                  std::exit(1)))

/// Prints what an action throws, for FileCheck.
template <typename Action>
void printError(Action action) {
  try {
    action();
    std::puts("nothing was thrown");
  } catch (const Error &error) {
    std::printf("error: %s\n", error.what());
  }
}

inline Ints counting(std::size_t count) {
  Ints numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

inline void addTo(Ints &numbers, int term) {
  [[tornado::parallel]] for (int &number : numbers)
    number += term;
}

inline ProfilerResult profileOf(ExecutionPlan &plan) {
  return plan.withProfiler(ProfilerMode::Silent).execute().getProfilerResult();
}

#endif // TORNADO_TEST_PLANS_INPUTS_CHECKS_H
