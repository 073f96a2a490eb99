// RUN: %check %s --modes discrete,cpu,oclgrind --launches 1

#include <cstdio>

int scratch[9];
unsigned totals[700], picks[700];

int main() {
  unsigned total = 0;
  [[tornado::parallel]]
  for (int i = 0; i < 700; ++i) {
    total += i * 2654435761U >> 20;
    totals[i] = total;
    for (int k = 0; k < 8; ++k)
      scratch[k] = (i >> k) + k;
    picks[i] = scratch[i * i % 8];
  }
  unsigned hash = total + scratch[3];
  for (int i = 0; i < 700; ++i)
    hash = hash * 31 + totals[i] + picks[i];
  std::printf("%u\n", hash);
}
