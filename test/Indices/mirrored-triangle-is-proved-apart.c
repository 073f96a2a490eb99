// RUN: %check %s --modes reversed --launches 1
// RUN: tornado-cc -O2 --emit=mlir -c %s -o - | FileCheck %s
// CHECK: tornado.apart

#include <stdio.h>

enum { Side = 300 };
static int table[Side][Side];

static void mirror(int cells[][Side], int side) {
  [[tornado::parallel]]
  for (int i = 0; i < side; ++i)
    for (int j = i; j < side; ++j) {
      cells[i][j] = i * 3 + j;
      cells[j][i] = cells[i][j];
    }
}

int main(void) {
  mirror(table, Side);
  unsigned hash = 0;
  for (int k = 0; k < Side * Side; ++k)
    hash = hash * 31 + table[k / Side][k % Side];
  printf("%u\n", hash);
}
