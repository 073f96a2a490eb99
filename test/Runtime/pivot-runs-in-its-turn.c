// Every iteration reads the row, or the column, that one of them changes.
// RUN: %check %s --modes reversed,cpu,oclgrind --launches 30
// RUN: env TORNADO_VARIANT=1 %check %s --modes reversed --launches 30

#include <stdio.h>

enum { Side = 37 };
static unsigned table[Side][Side];

static void byRows(unsigned *cells, int side, int k) {
  [[tornado::parallel]]
  for (int i = 0; i < side; ++i)
    for (int j = 0; j < side; ++j)
      cells[i * side + j] += 3 * cells[k * side + j] + cells[i * side + k];
}

static void byCells(unsigned *cells, int side, int k) {
  [[tornado::parallel]]
  for (int i = 0; i < side; ++i) [[tornado::parallel]]
    for (int j = 0; j < side; ++j)
      cells[i * side + j] ^= cells[k * side + j] * 5 + cells[i * side + k] / 2;
}

int main(void) {
  for (int k = 0; k < Side * Side; ++k)
    table[k / Side][k % Side] = k * 2654435761U;
  for (int k = 0; k < Side; k += 9) {
    byRows(&table[0][0], Side, k);
    byCells(&table[0][0], Side, k);
  }
  unsigned hash = 0;
  for (int k = 0; k < Side * Side; ++k)
    hash = hash * 31 + table[k / Side][k % Side];
  printf("%u\n", hash);
}
