// A loop writes some of 21 MB. The pages that it skips are read-only, so even
// storing their own bytes back would fault.
// RUN: %check %s --modes discrete --opt 0 --opt 2 --launches 1 \
// RUN:   --max-bytes 42200000

#include "Inputs/Field.h"

#include <sys/mman.h>

constexpr int count = (5 << 20) + 12345;
constexpr int page = 1 << 14;
alignas(page * sizeof(unsigned)) static unsigned field[count];

int main() {
  for (int i = 0; i < count; ++i)
    field[i] = i / page % 2 ? 1 : i * 2654435761U;
  for (int at = page; at + page <= count; at += 2 * page)
    mprotect(field + at, page * sizeof(unsigned), PROT_READ);
  [[tornado::parallel]]
  for (int i = 0; i < count; ++i)
    if (field[i] % 3 == 0)
      field[i] += i;
  print(field, count);
}
