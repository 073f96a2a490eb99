// A growing array moves while its only current copy is on the device.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 10

#include "Inputs/Field.h"

#include <cstdlib>
#include <vector>

int main() {
  std::vector<unsigned> vector;
  unsigned *block = nullptr;
  int size = 0;
  for (int grown = 100; grown < length; grown *= 4) {
    void *moved = realloc(block, grown * sizeof *block);
    if (!moved)
      abort();
    block = static_cast<unsigned *>(moved);
    for (; size < grown; ++size)
      block[size] = size;
    advance(block, size);
    vector.resize(size, 7);
    advance(vector.data(), size);
  }
  print(block, size);
  print(vector.data(), size);
  free(block);
}
