// RUN: %build && %everywhere

#include "Inputs/Run.h"

#include <bit>

template <typename T>
T sumOfLanes(KernelContext context, T value) {
  for (int distance = KernelContext::subGroupSize / 2; distance > 0;
       distance /= 2)
    value += context.shuffleDown(value, distance);
  return value;
}

/// Only the first sub-group takes the second step.
void sumGroups(KernelContext context, std::span<const double> in,
               std::span<double> sums) {
  auto partial = context.allocateLocalArray<double>(32);
  const double own = sumOfLanes(context, in[context.globalIdx]);
  if (context.laneIdx() == 0)
    partial[context.subGroupIdx()] = own;
  context.localBarrier();
  if (context.subGroupIdx() != 0)
    return;
  const int parts = context.localGroupSizeX / 32;
  const double all = sumOfLanes(
      context, context.laneIdx() < parts ? partial[context.laneIdx()] : 0);
  if (context.laneIdx() == 0)
    sums[context.groupIdx] = all;
}

struct Pair {
  short low;
  long high;
};

void exchange(KernelContext context, std::span<const int> in,
              std::span<int> out) {
  const int id = context.globalIdy * context.globalGroupSizeX +
                 context.globalIdx,
            own = in[id];
  const Pair pair = context.shuffleXor(Pair{short(own), own * 3L}, 5);
  out[4 * id] = pair.low + pair.high;
  out[4 * id + 1] = context.shuffleUp(own, 2) + 1000 * context.shuffle(own, 7);
  out[4 * id + 2] = context.any(own == 40) + 2 * context.all(own >= 32);
  if (own % 2)
    out[4 * id + 3] = std::popcount(context.ballot(own % 3 == 0));
}

/// Each sub-group has its own number of rounds.
void sumRows(KernelContext context, std::span<const int> in,
             std::span<int> out) {
  const int row = context.globalIdx / 32;
  int total = 0;
  for (int round = 0; round <= row; ++round)
    total += sumOfLanes(context, in[32 * round + context.laneIdx()]);
  if (context.laneIdx() == 0)
    out[row] = total;
}

int main() {
  const Ints numbers = counting(192);
  const auto sums =
      run(threads(192, 96), sumGroups,
          std::vector<double>(numbers.begin(), numbers.end()), {0, 0});
  EXPECT(sums[0] == 95 * 48 && sums[1] == (96 + 191) * 48);

  WorkerGrid2D grid(16, 4);
  grid.setLocalWork(16, 4);
  const Ints out = run(grid, exchange, numbers, Ints(256, -1));
  for (int i = 0; i < 64; ++i) {
    EXPECT(out[4 * i] == 4 * (i ^ 5));
    EXPECT(out[4 * i + 1] ==
           (i % 32 < 2 ? i : i - 2) + 1000 * (i / 32 * 32 + 7));
    EXPECT(out[4 * i + 2] == (i < 32 ? 0 : 3));
    EXPECT(out[4 * i + 3] == (i % 2 == 0 ? -1 : i < 32 ? 5 : 6));
  }

  const Ints rows = run(threads(192, 96), sumRows, numbers, Ints(6));
  for (int row = 0; row < 6; ++row)
    EXPECT(rows[row] == (32 * row + 31) * (32 * row + 32) / 2);
}
