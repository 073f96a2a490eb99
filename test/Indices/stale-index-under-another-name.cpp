// Each iteration writes the index that the next one follows twice. Before that
// it points far outside the table, so looking ahead must not crash.
//
// RUN: tornado-cc -O2 %s -o %t
// RUN: env TORNADO_FALLBACK=silent %discrete %t | FileCheck %s
// RUN: env TORNADO_FALLBACK=silent %t | FileCheck %s
// CHECK: {{^}}marked 50, plain 50

#include <cstdio>
#include <vector>

constexpr int count = 300000;

static void spoil(long *indices) {
  [[tornado::parallel]]
  for (int i = 0; i < count; ++i)
    indices[i] = i ? 1L << 43 : 0;
}

int main() {
  std::vector<long> indices(count), table(100), marked(count), plain(count);
  for (int i = 0; i < 100; ++i)
    table[i] = (i + 1) % 100;
  long *volatile const hidden = indices.data();
  long *const alias = hidden;

  spoil(alias);
  [[tornado::parallel]]
  for (int i = 1; i < count; ++i) {
    alias[i] = i % 50;
    marked[i] = table[table[indices[i - 1]]];
  }
  for (int step = 0; step < 80; ++step) {
    spoil(alias);
    for (int i = 1; i < count; ++i) {
      alias[i] = i % 50;
      plain[i] = table[table[indices[i - 1]]];
    }
  }
  std::printf("marked %ld, plain %ld\n", marked.back(), plain.back());
}
