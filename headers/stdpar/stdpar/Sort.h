// A stable merge sort, for what is not sorted by its digits. Each iteration
// writes one run of its pass, and finds by bisection where the two inputs stand
// at the start of that.

#ifndef TORNADO_STDPAR_SORT_H
#define TORNADO_STDPAR_SORT_H

#include "RadixSort.h"

namespace tornado::stdpar {

inline constexpr Index runLength = 8;

/// The launch then knows an index's range, whatever the data is.
inline Index within(Index index, Index count) {
  index = index < count - 1 ? index : count - 1;
  return index > 0 ? index : 0;
}

/// The last run is filled up with copies, which stay at its end.
template <class In, class Item, class Compare>
void sortRuns(In in, Index count, Item *out, Compare less) {
  [[tornado::directive]] for (Index run = 0; run < ceilDiv(count, runLength);
                              ++run) {
    const Index first = run * runLength;
    auto at = [&](Index step) -> Item {
      return in[within(first + step, count)];
    };
    Item own[runLength] = {at(0), at(1), at(2), at(3),
                           at(4), at(5), at(6), at(7)};
    for (Index round = 0; round < runLength / 2; ++round) {
      auto order = [&](Index step) {
        const Item a = own[step], b = own[step + 1];
        const bool swaps = first + step + 1 < count && less(b, a);
        stdpar::put(own + step, swaps ? b : a);
        stdpar::put(own + step + 1, swaps ? a : b);
      };
      order(0), order(2), order(4), order(6), order(1), order(3), order(5);
    }
    for (Index step = 0; step < runLength; ++step)
      stdpar::put(out + first + step, own[step]);
  }
}

/// Merges each pair of sorted stretches of `width` elements, a power of two.
template <class Item, class Compare>
void mergePass(const Item *in, Index count, Index width, Item *out,
               Compare less) {
  [[tornado::directive]] for (Index run = 0; run < ceilDiv(count, runLength);
                              ++run) {
    const Index first = run * runLength, start = first & -(2 * width);
    const Index middle = std::min(start + width, count),
                end = std::min(middle + width, count);
    // The second stretch stands at `sum - left`.
    const Index sum = first + middle;
    Index left = std::max(start, sum - end);
    for (Index limit = std::min(first, middle); left < limit;) {
      const Index probe = (left + limit) >> 1;
      if (less(in[within(sum - probe - 1, count)], in[within(probe, count)]))
        limit = probe;
      else
        left = probe + 1;
    }
    for (Index step = 0; step < runLength; ++step) {
      const Index right = sum + step - left;
      const Item a = in[within(left, count)], b = in[within(right, count)];
      const bool takesLeft = left < middle && (right >= end || !less(b, a));
      stdpar::put(out + first + step, takesLeft ? a : b);
      left += takesLeft;
    }
  }
}

template <class In, class Compare>
bool sortsByDigits(In in, Index count) {
  using Key = ValueOf<In>;
  if constexpr (hasDigits<Key>) {
    constexpr bool rises = std::is_same_v<Compare, std::less<>> ||
                           std::is_same_v<Compare, std::less<Key>>,
                   falls = std::is_same_v<Compare, std::greater<>> ||
                           std::is_same_v<Compare, std::greater<Key>>;
    if constexpr ((rises || falls) && isContiguous<In>)
      return count > 0 &&
             stdpar::radixSort<tornado_radix::Order<Key, falls>>(&*in, count);
  }
  return false;
}

template <class In, class Compare = std::less<>>
void stable_sort(In in, In end, Compare less = {}) {
  if (stdpar::sortsByDigits<In, Compare>(in, end - in))
    return;
  const Index count = end - in, padded = ceilDiv(count, runLength) * runLength;
  const Scratch<ValueOf<In>> first(padded), second(padded);
  ValueOf<In> *from = first.data, *to = second.data;
  stdpar::sortRuns(in, count, from, less);
  for (Index width = runLength; width < count; width *= 2, std::swap(from, to))
    stdpar::mergePass(from, count, width, to, less);
  stdpar::copy_n(from, count, in);
}

template <class In, class Compare = std::less<>>
void sort(In in, In end, Compare less = {}) {
  stdpar::stable_sort(in, end, less);
}

template <class In, class Compare = std::less<>>
void partial_sort(In in, In, In end, Compare less = {}) {
  stdpar::stable_sort(in, end, less);
}

template <class In, class Compare = std::less<>>
void nth_element(In in, In, In end, Compare less = {}) {
  stdpar::stable_sort(in, end, less);
}

template <class In, class Compare = std::less<>>
void inplace_merge(In in, In, In end, Compare less = {}) {
  stdpar::stable_sort(in, end, less);
}

} // namespace tornado::stdpar

#endif // TORNADO_STDPAR_SORT_H
