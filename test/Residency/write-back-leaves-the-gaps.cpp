// RUN: %check %s --modes discrete,cpu
//
// In batches, too.
// RUN: tornado-cc -O2 -DBATCHES %s -o %t
// RUN: %discrete PROBE_MEMORY=100000 %t | FileCheck %s
// CHECK: strided 458752 2621440
// CHECK: guarded 152922 2621440

#include "Inputs/Neighbour.h"

int main() {
  writeBesideAThread("strided", writeEach);
  writeBesideAThread("guarded", writeSome);
#ifndef BATCHES
  // The array is on the device before anything shows that it needs a baseline.
  writeBesideAThread("read first", [](std::vector<Record> &records, int value) {
    int sum = 0;
    [[tornado::parallel]] for (int i = 0; i < count; ++i)
      sum += records[i].written;
    writeSome(records, value + (sum < 0));
  });
  writeBesideAThread("elements", [](std::vector<Record> &records, int value) {
    for (int step = 0; step < 20; ++step) {
      writeEach(records, value);
      records[step * 3001 + 1].written += records[step * 997].written;
    }
  });
  // More strided ranges than the runtime keeps.
  writeBesideAThread("columns", [](std::vector<Record> &records, int value) {
    for (int column = 0; column < 128; ++column) {
      [[tornado::parallel]] for (int row = 0; row < count / 128; ++row)
        records[row * 128 + column].written = value + column;
    }
  });
  writeBesideAThread("rows", [](std::vector<Record> &records, int value) {
    const std::vector<Record *> rows{&records[count / 2], records.data()};
    [[tornado::parallel]] for (int i = 0; i < count; ++i)
      rows[i % 2][i / 2].written = value;
  });
  writeBesideAThread("prints", [](std::vector<Record> &records, int value) {
    [[tornado::parallel]] for (int i = 0; i < count; ++i) {
      records[i].written = value;
      if (value == 1 && i == 5)
        std::printf("first\n");
    }
  });
#endif
}
