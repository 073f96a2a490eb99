// RUN: %check %s --modes reversed --launches 1
// RUN: tornado-cc -O2 %s -o %t
// RUN: %discrete TORNADO_VARIANT=0 tornado --summary %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=surveys
// CHECK: launches: 1

#include <stdio.h>

enum { Side = 90 };
static int table[Side][Side];

int main(int count, char **words) {
  (void)words;
  const int side = Side + 1 - count;
  [[tornado::parallel]]
  for (int i = 0; i < side; ++i)
    for (int j = i; j < side; ++j)
      table[j][i] = table[i][j] = i * 3 + j;
  unsigned hash = 0;
  for (int k = 0; k < Side * Side; ++k)
    hash = hash * 31 + table[k / Side][k % Side];
  printf("%u\n", hash);
}
