// RUN: %check %s --modes reversed,cpu
// RUN: %widest | FileCheck %s

#include "Inputs/Routes.h"

// CHECK: relax: many
int main() {
  volatile int zero = 0;
  relax(311 + zero, 5 + zero, zero);
}
