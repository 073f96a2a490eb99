// Each table ends at a page that cannot be read, and the host replays nothing.
// RUN: env TORNADO_VARIANT=0 POCL_WORK_GROUP_METHOD=loops POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable \
// RUN:   %check %s --modes reversed,cpu,oclgrind --launches 4
// RUN: tornado-cc -O2 %s -o %t
// RUN: %discrete TORNADO_VARIANT=0 tornado --summary %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=replayed
// ON-GPU: env TORNADO_VARIANT=0 TORNADO_SUMMARY=1 %t 2>&1 \
// ON-GPU:   | FileCheck %s --implicit-check-not=replayed
// CHECK-COUNT-3: surveys of addresses

#include <cstdio>
#include <sys/mman.h>

constexpr int page = 4096, entries = page / sizeof(int), n = 700;

static int *guarded() {
  auto *pages = static_cast<char *>(
      mmap(nullptr, 3L * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages + page, page, PROT_READ | PROT_WRITE);
  return reinterpret_cast<int *>(pages + page);
}

int main() {
  int *sorted = guarded(), *starts = guarded(), *columns = guarded(),
      *out = guarded(), *kept = guarded();
  for (int k = 0; k < entries; ++k) {
    sorted[k] = 3 * k;
    starts[k] = k < n ? k : entries;
    columns[k] = k * 37 % entries;
  }

  // A binary search.
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i) {
    int low = 0, high = entries;
    while (high - low > 1)
      (sorted[(low + high) / 2] > 5 * i ? high : low) = (low + high) / 2;
    out[i] = columns[low];
  }

  // Rows of a sparse matrix, of which the last is long.
  long total = 0;
  [[tornado::parallel]]
  for (int r = 0; r < n; ++r)
    for (int k = starts[r]; k < starts[r + 1]; ++k)
      total += long(sorted[columns[k]]) * (out[r] % 7);

  // Places from a running total.
  int count = entries - n / 2;
  [[tornado::parallel]]
  for (int i = 0; i < n; ++i)
    if (sorted[i] % 2)
      kept[count++] = out[i];

  // A triangle needs no inspector at all.
  [[tornado::parallel]]
  for (int r = 0; r < 32; ++r)
    for (int c = 0; c <= r; ++c)
      out[r * 32 + c] += sorted[c * 32 + r];

  unsigned hash = 0;
  for (int k = 0; k < entries; ++k)
    hash = hash * 31 + out[k] + 5 * kept[k];
  std::printf("%ld %d %u\n", total, count, hash);
}
