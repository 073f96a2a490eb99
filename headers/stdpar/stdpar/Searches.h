// The algorithms that look for the first place that passes a test.

#ifndef TORNADO_STDPAR_SEARCHES_H
#define TORNADO_STDPAR_SEARCHES_H

#include "Basics.h"

namespace tornado::stdpar {

/// `count` if there is none. Stretches that grow spare most of the tests after
/// it.
template <class Test>
Index findFirst(Index count, Test test) {
  Index found = count;
  for (Index begin = 0, end = 1 << 20; begin < found; begin = end, end *= 8) {
    const Index stop = std::min(end, count);
    [[tornado::directive]] for (Index i = begin; i < stop; ++i) {
      const Index place = test(i) ? i : count;
      found = place < found ? place : found;
    }
  }
  return found;
}

template <class In, class Predicate>
In find_if(In in, In end, Predicate test) {
  return in + stdpar::findFirst(end - in,
                                [=](Index i) mutable { return test(in[i]); });
}

template <class In, class Predicate>
In find_if_not(In in, In end, Predicate test) {
  return stdpar::find_if(in, end, std::not_fn(test));
}

template <class In, class Item>
In find(In in, In end, const Item &value) {
  return stdpar::find_if(in, end,
                         [&](const auto &each) { return each == value; });
}

template <class In, class Predicate>
bool any_of(In in, In end, Predicate test) {
  return stdpar::find_if(in, end, test) != end;
}

template <class In, class Predicate>
bool none_of(In in, In end, Predicate test) {
  return !stdpar::any_of(in, end, test);
}

template <class In, class Predicate>
bool all_of(In in, In end, Predicate test) {
  return stdpar::find_if_not(in, end, test) == end;
}

template <class In, class Predicate>
bool is_partitioned(In in, In end, Predicate test) {
  return stdpar::none_of(stdpar::find_if_not(in, end, test), end, test);
}

template <class In, class Other, class Equal>
std::pair<In, Other> mismatch(In in, In end, Other other, Other otherEnd,
                              Equal equal) {
  const Index at = stdpar::findFirst(
      std::min<Index>(end - in, otherEnd - other),
      [=](Index i) mutable { return !equal(in[i], other[i]); });
  return {in + at, other + at};
}

/// The last argument ends the second range, or compares.
template <class In, class Other, class Last = std::equal_to<>>
std::pair<In, Other> mismatch(In in, In end, Other other, Last last = {}) {
  if constexpr (std::is_same_v<Last, Other>)
    return stdpar::mismatch(in, end, other, last, std::equal_to<>());
  else
    return stdpar::mismatch(in, end, other, other + (end - in), last);
}

template <class In, class Other, class Equal>
bool equal(In in, In end, Other other, Other otherEnd, Equal same) {
  return end - in == otherEnd - other &&
         stdpar::mismatch(in, end, other, otherEnd, same).first == end;
}

template <class In, class Other, class Last = std::equal_to<>>
bool equal(In in, In end, Other other, Last last = {}) {
  if constexpr (std::is_same_v<Last, Other>)
    return stdpar::equal(in, end, other, last, std::equal_to<>());
  else
    return stdpar::equal(in, end, other, other + (end - in), last);
}

template <class In, class Equal = std::equal_to<>>
In adjacent_find(In in, In end, Equal same = {}) {
  const Index pairs = std::max<Index>(end - in - 1, 0);
  const Index at = stdpar::findFirst(
      pairs, [=](Index i) mutable { return same(in[i], in[i + 1]); });
  return at == pairs ? end : in + at;
}

template <class In, class Compare = std::less<>>
In is_sorted_until(In in, In end, Compare less = {}) {
  const In last =
      stdpar::adjacent_find(in, end, [=](const auto &a, const auto &b) mutable {
        return less(b, a);
      });
  return last == end ? end : last + 1;
}

template <class In, class Compare = std::less<>>
bool is_sorted(In in, In end, Compare less = {}) {
  return stdpar::is_sorted_until(in, end, less) == end;
}

} // namespace tornado::stdpar

#endif // TORNADO_STDPAR_SEARCHES_H
