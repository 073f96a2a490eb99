// A shared mapping that loops only read goes up once.
// RUN: %check %s --modes discrete --launches 50 --max-bytes 560000

#include "Inputs/Field.h"

#include <sys/mman.h>

static unsigned out[length];

int main() {
  auto *in =
      static_cast<unsigned *>(mmap(nullptr, sizeof out, PROT_READ | PROT_WRITE,
                                   MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  for (int step = 0; step < steps; ++step) {
    in[step] = step;
    blur(out, in);
  }
  print(out);
}
