// A member that is not part of the field changes at each step.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 50 \
// RUN:   --max-bytes 560000

#include "Inputs/Field.h"

#include <vector>

class Simulation {
public:
  [[gnu::noinline]] void step() {
    advance(field.data());
    ++time;
  }
  bool isDone() const { return time == steps; }
  void show() const { print(field.data()); }

private:
  std::vector<unsigned> field = std::vector<unsigned>(length);
  int time = 0;
};

int main() {
  Simulation simulation;
  while (!simulation.isDone())
    simulation.step();
  simulation.show();
}
