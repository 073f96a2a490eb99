// A survey would gain one element in each round.
// RUN: %check %s --modes discrete --launches 1
// RUN: tornado-cc -O2 %s -o %t
// RUN: %discrete tornado --summary %t 2>&1 | FileCheck %s
// ON-GPU: none
// CHECK: iterations replayed on the host
// CHECK: a survey gave way to the host: each index that it loads leads to another

#include <cstdio>
#include <vector>

int main() {
  std::vector<int> text(900, 1), lengths(3000);
  text.back() = 0;
  [[tornado::parallel]]
  for (int i = 0; i < 3000; ++i) {
    int at = i % 10;
    while (text[at])
      at += text[at];
    lengths[i] = at - i % 10;
  }
  std::printf("%d %d\n", lengths[0], lengths[2999]);
}
