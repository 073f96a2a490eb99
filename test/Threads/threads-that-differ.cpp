// A thread that has returned, or loops fewer times, holds up no barrier.
// RUN: %build && %everywhere

// Nor does one that has stopped the program.
// RUN: not --crash %t trap 2>&1 | FileCheck %s
// RUN: %oclgrind not --crash %t trap 2>&1 | FileCheck %s
// CHECK-NOT: divergence
// CHECK: threads-that-differ.cpp:[[#@LINE+17]]: {{.*}}in a thread-level task

#include "Inputs/Run.h"

#include <cassert>

void smooth(KernelContext context, std::span<const int> in, std::span<int> out,
            int count) {
  auto local = context.allocateLocalArray<int>(32);
  if (context.globalIdx >= count)
    return;
  local[context.localIdx] = in[context.globalIdx];
  context.localBarrier();
  out[context.globalIdx] = local[context.localIdx] + local[0];
}

void check(KernelContext context, std::span<const int> in, std::span<int> out) {
  assert(in[context.globalIdx] != 50);
  auto local = context.allocateLocalArray<int>(32);
  local[context.localIdx] = in[context.globalIdx];
  for (int half = context.localGroupSizeX / 2; half > 0; half /= 2) {
    context.localBarrier();
    if (context.localIdx < half)
      local[context.localIdx] += local[context.localIdx + half];
  }
  if (context.localIdx == 0)
    out[context.groupIdx] = local[0];
}

/// In each round one more thread has left.
void passAlong(KernelContext context, std::span<const int> in,
               std::span<int> out) {
  auto local = context.allocateLocalArray<int>(8);
  int own = in[context.globalIdx], rounds = 0;
  while (rounds <= context.localIdx && own != -1) {
    local[context.localIdx] = own;
    context.localBarrier();
    if (context.localIdx < 7)
      own += local[context.localIdx + 1];
    context.localBarrier();
    ++rounds;
  }
  out[context.globalIdx] = own * 10 + rounds;
}

int main(int count, char **) {
  const Ints numbers = counting(64);
  if (count > 1)
    run(threads(64, 32), check, numbers, Ints(2));
  EXPECT(run(threads(32, 32), check, numbers, Ints(1))[0] == 31 * 16);

  const Ints smoothed = run(threads(64, 32), smooth, numbers, Ints(64, -1), 45);
  for (int i = 0; i < 64; ++i)
    EXPECT(smoothed[i] == (i < 45 ? i + i / 32 * 32 : -1));

  Ints model = counting(8);
  for (int round = 0; round < 8; ++round)
    for (int i = round; i < 7; ++i)
      model[i] += model[i + 1];
  const Ints passed = run(threads(8, 8), passAlong, numbers, Ints(8));
  for (int i = 0; i < 8; ++i)
    EXPECT(passed[i] == model[i] * 10 + i + 1);
}
