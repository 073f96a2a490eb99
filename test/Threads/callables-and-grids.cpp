// RUN: %build && %t | FileCheck %s && %discrete %t | FileCheck %s
// RUN: %build -O0 -g && %t | FileCheck %s
// RUN: %build --whole-program && %t | FileCheck %s
// CHECK: thread 0 has 0
// CHECK-NEXT: thread 1 has 1
// CHECK-NEXT: thread 2 has 2

#include "Inputs/Run.h"

#include <functional>

static const int table[] = {3, 1, 4, 1, 5};

struct Scaled {
  void operator()(KernelContext context, const Ints &in, Ints &out) const {
    out[context.globalIdx] =
        in[context.globalIdx] * factors[context.globalIdx % 2];
  }
  int factors[2];
};

template <int Term>
void add(const KernelContext &context, std::span<const int> in,
         std::span<int> out) {
  out[context.globalIdx] =
      in[context.globalIdx] + Term + table[context.globalIdx % 5];
}

extern "C" void number(KernelContext c, const Ints &, Ints &out) {
  out[(c.globalIdz * c.globalGroupSizeY + c.globalIdy) * c.globalGroupSizeX +
      c.globalIdx] = c.groupIdz * c.localGroupSizeZ + c.localIdz +
                     10 * (c.groupIdy * c.localGroupSizeY + c.localIdy) +
                     100 * (c.groupIdx * c.localGroupSizeX + c.localIdx);
}

int main() {
  const Ints in = counting(1000), none(1000, -1);
  // With no local size, or one that does not divide it, the grid is still exact.
  Ints out = run(WorkerGrid1D(997), add<10>, in, none);
  EXPECT(out[2] == 16 && out[996] == 1007 && out[997] == -1);
  out = run(threads(100, 64), Scaled{{2, 3}}, in, none);
  EXPECT(out[98] == 196 && out[99] == 297 && out[100] == -1);

  const int term = 5;
  int live = 1;
  out = run(
      WorkerGrid1D(4),
      [&, term](auto context, const auto &from, auto &to) {
        to[context.globalIdx] = from[context.globalIdx] + term + live;
      },
      in, none);
  EXPECT(out[3] == 9 && out[4] == -1);
  out = run(WorkerGrid1D(4), std::function(add<20>), in, none);
  EXPECT(out[1] == 22);

  WorkerGrid3D box(6, 5, 4);
  box.setLocalWork(3, 2, 2);
  out = run(box, number, in, none);
  for (int i = 0; i < 120; ++i)
    EXPECT(out[i] == i / 30 + i / 6 % 5 * 10 + i % 6 * 100);
  EXPECT(out[120] == -1);

  run(
      WorkerGrid1D(3),
      [](KernelContext context, const Ints &from, Ints &) {
        std::printf("thread %d has %d\n", context.globalIdx,
                    from[context.globalIdx]);
      },
      in, none);
}
