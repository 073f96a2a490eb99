// The allocator hands out one address again and again. Dead data must neither
// reach the next loop nor overwrite the next owner's.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 24

#include "Inputs/Field.h"

#include <cstdlib>
#include <vector>

constexpr int count = 1000;

int main() {
  for (int round = 0; round < 4; ++round) {
    auto *zeros = static_cast<unsigned *>(calloc(count, sizeof(unsigned)));
    advance(zeros, count);
    print(zeros, count);
    advance(zeros, count);
    free(zeros);

    auto *made = new unsigned[count]();
    advance(made, count);
    print(made, count);
    advance(made, count);
    delete[] made;

    std::vector<unsigned> filled(count, round);
    advance(filled.data(), count);
    print(filled.data(), count);
    advance(filled.data(), count);
  }
}
