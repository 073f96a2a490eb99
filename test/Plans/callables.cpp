// RUN: %build && %discrete %t
// RUN: echo '#include <tornado/Tornado.h>' | g++ -std=c++17 -Wall -Wextra -Werror -fsyntax-only -I%S/../../runtime/include -xc++ -
// REQUIRES: g++

#include "Inputs/Checks.h"

#include <functional>

namespace {
struct Solver {
  void step(int term) { addTo(state, term); }
  Ints state = Ints(100);
};
} // namespace

int main() {
  Solver solver;
  int copied = 1, live = 10, fixed[4] = {};
  TaskGraph graph("g");
  graph.persistOnDevice(solver.state)
      .task("member", &Solver::step, solver, copied)
      .task("function", std::function(addTo), solver.state, std::ref(live))
      .task(
          "temporary",
          [&](const Ints &terms, int *out) {
            [[tornado::parallel]] for (int i = 0; i < 4; ++i)
              out[i] = terms[i] + solver.state[i];
          },
          Ints{1, 2, 3, 4}, fixed)
      .task("move-only",
            [own = std::make_unique<int>(5), &solver] { solver.step(*own); });
  copied = live = 100;
  ExecutionPlan first(graph.snapshot());
  ExecutionPlan plan = std::move(first);
  const ExecutionResult result = plan.execute();
  EXPECT(fixed[3] == 105 && solver.state[0] == 0);
  result.transferToHost(solver.state);
  EXPECT(solver.state[99] == 106);

  // A plan has its own copy of a temporary, and refers to a named callable.
  auto counter = [total = 0](Ints &own, int &seen) mutable {
    seen = 10 * ++total + ++own[0];
  };
  const ImmutableTaskGraph counting =
      TaskGraph("c").task("t", counter, Ints(1), std::ref(live)).snapshot();
  ExecutionPlan{counting}.execute();
  ExecutionPlan{counting}.execute();
  EXPECT(live == 21);

  // What a task throws comes out of execute, with earlier work kept.
  Ints numbers(10);
  TaskGraph throwing("t");
  throwing.task("add", addTo, numbers, 3)
      .task("throw", [] { throw 7; })
      .task("never", addTo, numbers, 1);
  ExecutionPlan failing(throwing.snapshot());
  for (const int expected : {3, 6}) {
    int thrown = 0;
    try {
      failing.execute();
    } catch (int value) {
      thrown = value;
    }
    EXPECT(thrown == 7 && numbers[9] == expected);
  }
}
