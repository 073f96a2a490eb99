// RUN: %build && %discrete %t | FileCheck %s
// RUN: g++ -std=c++20 -Wall -Wextra -Wno-attributes -Werror -fsyntax-only -I%S/../../runtime/include %s
// REQUIRES: g++
// CHECK: error: a task has written a variable that changed after the task copied it; pass it with std::ref

#include "Inputs/Checks.h"

#include <functional>

static void add(const Ints &terms, long &total) noexcept {
  [[tornado::parallel]] for (const int term : terms)
    total += term;
}

namespace {
struct Adder {
  void operator()(const Ints &terms, long &total) const { add(terms, total); }
  void operator()(const Ints &, const long &) const {}
  void member(const Ints &terms, long &total) const { add(terms, total); }
};
} // namespace

template <typename... Callable>
static void checkLive(Callable... callable) {
  const Ints terms(1000, 3);
  long total = 1;
  ExecutionPlan plan(
      TaskGraph("g").task("t", callable..., terms, total).snapshot());
  plan.execute();
  EXPECT(total == 3001);
  total = 2;
  plan.execute();
  EXPECT(total == 3002);
}

template <typename Callable>
static void checkCopied(Callable callable) {
  Ints numbers(10);
  int term = 1;
  TaskGraph graph("g");
  graph.task("t", callable, numbers, term);
  term = 5;
  ExecutionPlan(graph.snapshot()).execute();
  EXPECT(numbers[0] == 1 && term == 5);
}

int main() {
  const auto forwarding = [](auto &&...each) { add(each...); };
  checkLive(add);
  checkLive(Adder());
  checkLive(&Adder::member, Adder());
  checkLive(std::function(add));
  checkLive(std::bind_front(&Adder::member, Adder()));
  checkLive([](const Ints &terms, long &total) { add(terms, total); });
  checkLive([](auto &terms, auto &total) { add(terms, total); });
  checkLive(forwarding);

  checkCopied(addTo);
  checkCopied([](Ints &numbers, const int &term) { addTo(numbers, term); });
  checkCopied([](auto &numbers, auto term) { addTo(numbers, term++); });
  checkCopied([](auto &numbers, const auto &term) { addTo(numbers, term); });

  long total = 0;
  ExecutionPlan plan(
      TaskGraph("g").task("t", forwarding, Ints(5, 1), total).snapshot());
  total = 100;
  printError([&] { plan.execute(); });
}
