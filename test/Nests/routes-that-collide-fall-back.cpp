// RUN: %check %s --modes discrete,reversed,cpu --fall-back must

#include "Inputs/Routes.h"

int main() {
  volatile int zero = 0;
  relax(311 + zero, 5 + zero, zero - 7);
}
