// A new array may get the memory that a region's array gave up, whether or not
// anything was on the device then.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 4 \
// RUN:   -- -std=c++20 %runtime

#include "Inputs/Field.h"

#include <cstdlib>
#include <span>
#include <tornado/DataRegion.h>
#include <vector>

constexpr int count = 200;

static void save(unsigned *values) {
  std::FILE *file = std::tmpfile();
  for (int i = 0; i < count; ++i)
    values[i] = i;
  advance(values, count);
  unsigned saved[count] = {};
  std::fwrite(values, sizeof saved, 1, file);
  std::fseek(file, 0, SEEK_SET);
  if (std::fread(saved, sizeof saved, 1, file) == 1)
    print(saved, count);
}

int main() {
  {
    std::vector<unsigned> mesh(count);
    const tornado::DataRegion region(mesh);
    mesh.resize(std::size_t{5} * count);
    save(std::vector<unsigned>(count).data());
  }
  for (const bool isHeld : {false, true}) {
    auto *block = static_cast<unsigned *>(std::calloc(count, sizeof(unsigned)));
    const tornado::DataRegion region(std::span(block + 1, count - 1));
    if (isHeld)
      advance(block, count);
    std::free(block);
    save(std::vector<unsigned>(count).data());
  }
  auto *block = new unsigned[count];
  const tornado::DataRegion region(std::span(block, count));
  delete[] block;
  save(std::vector<unsigned>(count).data());
}
