// The device has less memory than any of the large arrays.
// RUN: %build && %discrete PROBE_MEMORY=300000 %t | FileCheck %s
// RUN: %twodevices %discrete tornado --threadInfo %t spread 2>&1 | FileCheck %s --check-prefix=SPREAD
// SPREAD-DAG: Device : 0:0
// SPREAD-DAG: Device : 0:1
// SPREAD-DAG: Global work offset: [{{[1-9][0-9]+}}, 0, 0]

#include "Inputs/Checks.h"

constexpr int rows = 1201, columns = 97, count = rows * columns;

template <typename Task>
static void inBatches(Task task) {
  ExecutionPlan(TaskGraph("g").task("t", task).snapshot())
      .withBatch("20kB")
      .execute();
}

int main(int words, char **) {
  const Ints in = counting(count);
  Ints out(count);
  if (words > 1) {
    ExecutionPlan(TaskGraph("g").task("t", addTo, out, 1).snapshot())
        .withBatch("100kB")
        .withConcurrentDevices()
        .execute();
    EXPECT(out == Ints(count, 1));
    return 0;
  }

  // Rows with a halo, and columns that are the outer loop.
  inBatches([&] {
    [[tornado::parallel]] for (int c = 0; c < columns; ++c)
        [[tornado::parallel]]
      for (int r = 1; r < rows - 1; ++r)
        out[r * columns + c] = in[(r - 1) * columns + c] +
                               in[(r + 1) * columns + c] - r * columns - c;
  });
  EXPECT(out[columns - 1] == 0 && out[count - columns] == 0);
  EXPECT(std::equal(&in[columns], &in[count - columns], &out[columns]));

  // Results that depend on the order, and a small array that all batches update.
  Ints bins(10);
  int last = -1, best = -1, at = -1;
  inBatches([&] {
    [[tornado::parallel]] for (int i = 0; i < count; ++i) {
      ++bins[static_cast<unsigned>(in[i]) % 10];
      if (in[i] % 50000 == 7)
        last = i;
      if (in[i] % 40000 > best) {
        best = in[i] % 40000;
        at = i;
      }
    }
  });
  EXPECT(bins[0] == 11650 && bins[9] == 11649 && last == 100007 && at == 39999);

  // Rows whose bounds are data.
  Ints start(rows + 1), sums(rows);
  for (int r = 0; r <= rows; ++r)
    start[r] = r * columns;
  inBatches([&] {
    [[tornado::parallel]] for (int r = 0; r < rows; ++r)
      for (int k = start[r]; k < start[r + 1]; ++k)
        sums[r] += in[k] - start[r];
  });
  EXPECT(sums == Ints(rows, 96 * 97 / 2));

  // A bare loop is batched by itself.
  out = in;
  addTo(out, 5);
  EXPECT(out.front() == 5 && out.back() == count + 4);

  // CHECK: cannot be split into batches: every batch would need most of 'in'
  printError([&] {
    inBatches([&] {
      [[tornado::parallel]] for (unsigned i = 0; i < count; ++i)
        out[i] = in[i * 7919 % count];
    });
  });
  EXPECT(out.front() == 5);
}
