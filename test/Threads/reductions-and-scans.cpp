// RUN: %build && %everywhere
// RUN: %build -O0 && %discrete %t

#include "Inputs/Run.h"

/// A helper that takes the context is part of its caller.
static void fold(const KernelContext &context, std::span<int> local) {
  for (int half = context.localGroupSizeX / 2; half > 0; half /= 2) {
    context.localBarrier();
    if (context.localIdx < half)
      local[context.localIdx] += local[context.localIdx + half];
  }
}

void sumByTree(KernelContext context, const Ints &in, Ints &total) {
  auto local = context.allocateLocalArray<int>(context.localGroupSizeX);
  local[context.localIdx] = in[context.globalIdx];
  fold(context, local);
  if (context.localIdx == 0)
    context.atomicAdd(total, 0, local[0]);
}

/// The two halves take turns.
void scanGroups(KernelContext context, std::span<const int> in,
                std::span<int> out, int size) {
  auto from = context.allocateLocalArray<int>(size),
       to = context.allocateLocalArray<int>(size);
  const int own = context.localIdx;
  from[own] = in[context.globalIdx];
  for (int step = 1; step < size; step *= 2) {
    context.localBarrier();
    to[own] = from[own] + (own >= step ? from[own - step] : 0);
    std::swap(from, to);
  }
  out[context.globalIdx] = from[own];
}

void countDigits(KernelContext context, std::span<const double> in,
                 std::span<double> bins) {
  auto counts = context.allocateLocalArray<int>(10);
  auto weights = context.allocateLocalArray<float>(10);
  if (context.localIdx < 10)
    weights[context.localIdx] = counts[context.localIdx] = 0;
  context.localBarrier();
  const int digit = int(in[context.globalIdx]) % 10;
  if (context.atomicAdd(counts[digit], 1) == 0)
    context.atomicAdd(&bins[10], 1);
  context.atomicAdd(weights[digit], 0.5f);
  context.localBarrier();
  if (context.localIdx < 10)
    context.atomicAdd(bins, context.localIdx,
                      counts[context.localIdx] + weights[context.localIdx]);
}

/// Threads read what others of their group have stored in a buffer.
void reverseGroups(KernelContext &context, std::span<const int> in,
                   std::span<int> out) {
  out[context.globalIdx] = 2 * in[context.globalIdx];
  context.globalBarrier();
  const int other = out[(context.groupIdx + 1) * context.localGroupSizeX - 1 -
                        context.localIdx];
  context.globalBarrier();
  out[context.globalIdx] = other;
}

int main() {
  const Ints numbers = counting(256);
  for (const int size : {16, 128}) {
    EXPECT(run(threads(256, size), sumByTree, numbers, {7})[0] ==
           7 + 255 * 128);
    const Ints totals =
        run(threads(256, size), scanGroups, numbers, numbers, size);
    for (int i = 0; i < 256; ++i)
      EXPECT(totals[i] == (i - i % size + i) * (i % size + 1) / 2);
  }
  const std::vector<double> reals(numbers.begin(), numbers.begin() + 200);
  const auto bins =
      run(threads(200, 50), countDigits, reals, std::vector<double>(11));
  EXPECT(bins[0] == 30 && bins[9] == 30 && bins[10] == 40);
  const Ints reversed = run(threads(256, 64), reverseGroups, numbers, numbers);
  for (int i = 0; i < 256; ++i)
    EXPECT(reversed[i] == 2 * (i ^ 63));
}
