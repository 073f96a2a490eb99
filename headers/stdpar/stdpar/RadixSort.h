// A stable sort of numbers, a byte at a time from the lowest. Each work-group
// has a stretch of the keys. It counts its digits, a scan turns all the counts
// into places, and it then orders each tile in local memory, so that the keys
// of one digit leave together.

#ifndef TORNADO_STDPAR_RADIXSORT_H
#define TORNADO_STDPAR_RADIXSORT_H

#include "Maps.h"
#include "tornado/BareKernel.h"

#include <cstdint>
#include <utility>

// No function in the namespace tornado is a thread-level task.
namespace tornado_radix {

/// A group has a thread for each digit.
inline constexpr int radix = 256, lanes = 32, warps = radix / lanes;

template <class Number, bool falls, int perThread = sizeof(Number) < 8 ? 16 : 8>
struct Order {
  using Key = Number;
  static constexpr int keysPerThread = perThread, tile = radix * perThread;
  using Bits = std::conditional_t<(sizeof(Key) > 4), std::uint64_t, unsigned>;
  static constexpr Bits sign = Bits(1) << (8 * sizeof(Key) - 1);

  static int digitOf(Key key, int shift) {
    Bits bits = 0;
    if constexpr (std::is_floating_point_v<Key>) {
      // The two zeros are equal.
      bits = __builtin_bit_cast(Bits, key);
      bits = bits & sign ? -bits : bits ^ sign;
    } else {
      bits = static_cast<Bits>(key) ^ (std::is_signed_v<Key> ? sign : 0);
    }
    return static_cast<int>((falls ? ~bits : bits) >> shift & (radix - 1));
  }
};

/// The arrays that a step indexes then become registers.
template <class Step, int... numbers>
void unrolled(std::integer_sequence<int, numbers...>, Step step) {
  (step(numbers), ...);
}

template <class By>
void countDigits(tornado::KernelContext context, const typename By::Key *keys,
                 int count, int stretch, int shift, int *counts) {
  if (context.localGroupSizeX != radix)
    return;
  auto tally = context.allocateLocalArray<int>(radix);
  const int own = context.localIdx, first = context.groupIdx * stretch,
            end = std::min(first + stretch, count);
  tally[own] = 0;
  context.localBarrier();
  constexpr auto steps = std::make_integer_sequence<int, By::keysPerThread>();
  for (int start = first; start < end; start += By::tile) {
    typename By::Key held[By::keysPerThread];
    unrolled(steps, [&](int step) {
      held[step] = keys[std::min(start + step * radix + own, end - 1)];
    });
    unrolled(steps, [&](int step) {
      context.atomicAdd(tally[By::digitOf(held[step], shift)],
                        start + step * radix + own < end);
    });
  }
  context.localBarrier();
  counts[own * (context.globalGroupSizeX / radix) + context.groupIdx] =
      tally[own];
}

/// How many keys with this digit the sub-group has had before this one.
inline int takeRank(const tornado::KernelContext &context, int digit,
                    int *tally) {
  unsigned peers = ~0U;
  unrolled(std::make_integer_sequence<int, 8>(), [&](int bit) {
    const bool isSet = digit >> bit & 1;
    const unsigned votes = context.ballot(isSet);
    peers &= isSet ? votes : ~votes;
  });
  const int before =
      __builtin_popcount(peers & ((1U << context.localIdx % lanes) - 1));
  const int old =
      before ? 0 : context.atomicAdd(tally[digit], __builtin_popcount(peers));
  return context.shuffle(old, __builtin_ctz(peers)) + before;
}

/// The sum over the threads before this one.
inline int sumBefore(const tornado::KernelContext &context, int own,
                     int *warpSums) {
  const int lane = context.localIdx % lanes, warp = context.localIdx / lanes;
  int sum = own;
  unrolled(std::make_integer_sequence<int, 5>(), [&](int level) {
    const int other = context.shuffle(sum, (lane - (1 << level)) & (lanes - 1));
    sum += lane >> level ? other : 0;
  });
  if (lane == lanes - 1)
    warpSums[warp] = sum;
  context.localBarrier();
  for (int other = 0; other < warps; ++other)
    sum += other < warp ? warpSums[other] : 0;
  return sum - own;
}

template <class By>
void moveKeys(tornado::KernelContext context, const typename By::Key *keys,
              int count, int stretch, int shift, const int *places,
              typename By::Key *out) {
  if (context.localGroupSizeX != radix)
    return;
  auto ordered = context.allocateLocalArray<typename By::Key>(By::tile);
  auto tallies = context.allocateLocalArray<int>(warps * radix);
  auto distances = context.allocateLocalArray<int>(radix);
  auto warpSums = context.allocateLocalArray<int>(warps);
  const int own = context.localIdx, first = context.groupIdx * stretch,
            end = std::min(first + stretch, count);
  int *const tally = &tallies[own / lanes * radix];
  int place =
      places[own * (context.globalGroupSizeX / radix) + context.groupIdx];
  constexpr auto steps = std::make_integer_sequence<int, By::keysPerThread>();
  for (int start = first; start < end; start += By::tile) {
    const int from =
        start + own / lanes * lanes * By::keysPerThread + own % lanes;
    typename By::Key held[By::keysPerThread];
    int ranks[By::keysPerThread];
    unrolled(steps, [&](int step) {
      held[step] = keys[std::min(from + step * lanes, end - 1)];
    });
    // What fills up the last tile stays at its end.
    auto digitAt = [&](int step) {
      return from + step * lanes < end ? By::digitOf(held[step], shift)
                                       : radix - 1;
    };
    for (int warp = 0; warp < warps; ++warp)
      tallies[warp * radix + own] = 0;
    context.localBarrier();
    unrolled(steps, [&](int step) {
      ranks[step] = takeRank(context, digitAt(step), tally);
    });
    context.localBarrier();

    int total = 0;
    for (int warp = 0; warp < warps; ++warp)
      total += tallies[warp * radix + own];
    int next = sumBefore(context, total, &warpSums[0]);
    distances[own] = place - next;
    place += total;
    for (int warp = 0; warp < warps; ++warp)
      next += std::exchange(tallies[warp * radix + own], next);
    context.localBarrier();

    unrolled(steps, [&](int step) {
      ordered[tally[digitAt(step)] + ranks[step]] = held[step];
    });
    context.localBarrier();
    unrolled(steps, [&](int step) {
      const int position = step * radix + own;
      const typename By::Key key = ordered[position];
      if (start + position < end)
        out[distances[By::digitOf(key, shift)] + position] = key;
    });
  }
}

} // namespace tornado_radix

namespace tornado::stdpar {

template <class Key>
inline constexpr bool hasDigits =
    (std::is_integral_v<Key> && !std::is_same_v<Key, bool> &&
     sizeof(Key) <= 8) ||
    std::is_same_v<Key, float> || std::is_same_v<Key, double>;

/// False if no device takes it. Equal keys are then still in their order.
template <class By>
bool radixSort(typename By::Key *keys, Index count,
               bool needsSubGroups = true) {
  using Key = typename By::Key;
  using tornado_radix::radix;
  constexpr Index mostGroups = 4096, workForKey = 64;
  if (count < By::tile || count > Index{1} << 30)
    return false;
  const int stretch =
      static_cast<int>(ceilDiv(count, mostGroups * By::tile)) * By::tile;
  const Index groups = ceilDiv(count, stretch), cells = groups * radix;
  const Scratch<Key> other(count);
  const Scratch<int> counts(cells), places(cells);
  const std::size_t keyBytes = count * sizeof(Key),
                    cellBytes = cells * sizeof(int);
  auto over = [&](detail::KernelArray first, detail::KernelArray second,
                  detail::KernelArray out) -> detail::BareKernel {
    return {groups,
            radix,
            static_cast<std::uint64_t>(count * workForKey),
            needsSubGroups,
            {first, second, out}};
  };
  Key *from = keys, *to = other.data;
  int shift = 0;
  for (; shift < 8 * static_cast<int>(sizeof(Key));
       shift += 8, std::swap(from, to)) {
    if (!detail::tryKernel(over({from, keyBytes}, {}, {counts.data, cellBytes}),
                           tornado_radix::countDigits<By>, from,
                           static_cast<int>(count), stretch, shift,
                           counts.data))
      break;
    int before = 0;
    [[tornado::directive]] for (Index cell = 0; cell < cells; ++cell) {
      places.data[cell] = before;
      before += counts.data[cell];
    }
    if (!detail::tryKernel(
            over({from, keyBytes}, {places.data, cellBytes}, {to, keyBytes}),
            tornado_radix::moveKeys<By>, from, static_cast<int>(count), stretch,
            shift, places.data, to))
      break;
  }
  if (from != keys)
    stdpar::copy_n(from, count, keys);
  return shift == 8 * sizeof(Key);
}

} // namespace tornado::stdpar

#endif // TORNADO_STDPAR_RADIXSORT_H
