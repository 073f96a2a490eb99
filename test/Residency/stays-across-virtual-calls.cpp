// Which stage runs is known only at run time.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 50 \
// RUN:   --max-bytes 560000

#include "Inputs/Field.h"

static unsigned field[length];

struct Stage {
  virtual ~Stage() = default;
  virtual void apply(unsigned *data) const = 0;
};

struct Once : Stage {
  void apply(unsigned *data) const override { advance(data); }
};

struct Twice : Stage {
  void apply(unsigned *data) const override {
    advance(data);
    advance(data);
  }
};

int main(int argc, char **) {
  const Once once;
  const Twice twice;
  const Stage *const stages[] = {&once, &twice};
  for (int step = 0; step < steps; ++step)
    stages[(step + argc) % 2]->apply(field);
  print(field);
}
