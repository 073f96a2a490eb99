// The paths change with each launch, and the tree changes between some.
// RUN: env TORNADO_VARIANT=0 %check %s --modes discrete,cpu,oclgrind --launches 6
// RUN: tornado-cc -O2 %s -o %t
// RUN: %discrete TORNADO_VARIANT=0 tornado --summary %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=replayed
// ON-GPU: env TORNADO_VARIANT=0 TORNADO_SUMMARY=1 %t 2>&1 \
// ON-GPU:   | FileCheck %s --implicit-check-not=replayed
// CHECK: surveys of addresses

#include <cstdio>
#include <memory>
#include <vector>

struct Node {
  std::unique_ptr<Node> children[2];
  int key;
  std::vector<int> values;
};

static void insert(std::unique_ptr<Node> &node, int key) {
  if (node)
    return insert(node->children[key > node->key], key);
  node = std::make_unique<Node>();
  node->key = key;
  node->values.assign(3, key % 17);
}

int main() {
  std::unique_ptr<Node> top;
  for (int k = 0; k < 90; ++k)
    insert(top, (k * 389 + 500) % 1000);
  std::vector<int> wanted(300);
  for (int round = 0; round < 6; ++round) {
    [[tornado::parallel]]
    for (int i = 0; i < 300; ++i) {
      const int key = (wanted[i] + 7 * i) % 1000;
      const Node *node = top.get();
      while (const Node *next = node->children[key > node->key].get())
        node = next;
      wanted[i] += node->key + node->values[i % 3];
    }
    if (round == 2)
      top->children[0]->children[1].reset();
    if (round == 3)
      for (int k = 0; k < 20; ++k)
        insert(top, k * 131 % 1000);
  }
  unsigned hash = 0;
  for (const int value : wanted)
    hash = hash * 31 + value;
  std::printf("%u\n", hash);
}
