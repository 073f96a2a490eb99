// Assignments to elements between two launches run on the device. They read a
// table that only the host has from the host.
//
// RUN: tornado-cc -O2 -std=c++20 %s -o %t
// RUN: env TORNADO_OFFLOAD=never %t > %t.expected
// RUN: %discrete tornado --printBytecodes %t 2> %t.log | diff - %t.expected
// RUN: tail -n 2000 %t.log | head -n 1000 | not grep TRANSFER
// RUN: grep -c 'LAUNCH excite_host' %t.log | FileCheck %s
// CHECK: {{^[7-9][0-9][0-9]$}}

#include <cstdio>
#include <vector>

struct Rod {
  explicit Rod(int length) : now(length), next(length), source(length / 3) {}

  void excite(const std::vector<unsigned> &pulse, int step) {
    next[source] += pulse[step] * gain + now[source + 1];
  }

  std::vector<unsigned> now, next;
  int source;
  unsigned gain = 3;
};

int main() {
  const int length = 500, steps = 1000;
  Rod rod(length);
  std::vector<unsigned> pulse(steps);
  for (int step = 0; step < steps; ++step)
    pulse[step] = step * step % 89;
  for (int step = 0; step < steps; ++step) {
    [[tornado::parallel]]
    for (int i = 1; i < length - 1; ++i)
      rod.next[i] = rod.now[i - 1] + rod.now[i + 1] * 3 + rod.now[i] / 2;
    rod.excite(pulse, step);
    rod.next[0] = rod.next[length - 2];
    rod.next[length - 1] = rod.next[1] + rod.next[0];
    rod.now.swap(rod.next);
  }
  unsigned sum = 0;
  for (const unsigned value : rod.now)
    sum = sum * 31 + value;
  std::printf("%u\n", sum);
}
