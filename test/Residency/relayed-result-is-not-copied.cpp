// Each step's sum is 8 bytes. The field goes once each way, and nothing else.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 300 \
// RUN:   --max-bytes 8192

#include <cstdio>

static unsigned field[1024];

int main() {
  for (int step = 0; step < 100; ++step) {
    unsigned sum = step;
    [[tornado::parallel]] for (int i = 0; i < 1024; ++i)
      sum += field[i] ^ i;
    const unsigned mixed = sum * 2654435761U >> 7;
    [[tornado::parallel]] for (int i = 0; i < 1024; ++i)
      field[i] += mixed * i;
  }
  unsigned all = 0;
  for (const unsigned value : field)
    all = all * 31 + value;
  std::printf("%u\n", all);
}
