// Counting in a 16-bit field does not race with plain stores to the field beside it.
// RUN: %check %s --modes oclgrind,cpu
#include <cstdint>
#include <cstdio>
#include <vector>

struct Node {
  std::uint16_t incoming, label;
};

int main() {
  const int n = 600;
  std::vector<Node> nodes(n);
  std::vector<int> target(n);
  for (int i = 0; i < n; ++i)
    target[i] = i * i % n;

  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    nodes[i].label = 3 * i + 1;
    ++nodes[target[i]].incoming;
  }

  long checksum = 0;
  for (int i = 0; i < n; ++i)
    checksum += (i + 1L) * (10000 * nodes[i].incoming + nodes[i].label);
  std::printf("%ld\n", checksum);
}
