// The algorithms that make one result of all elements.

#ifndef TORNADO_STDPAR_REDUCTIONS_H
#define TORNADO_STDPAR_REDUCTIONS_H

#include "Basics.h"

namespace tornado::stdpar {

/// Lane c combines the terms c, c + lanes, and so on.
template <class Item, class Operation, class Term>
void foldInLanes(Item *out, Index lanes, Index count, Operation operation,
                 Term term) {
  const Index rounds = ceilDiv(count, lanes);
  [[tornado::directive]] for (Index lane = 0; lane < lanes; ++lane) {
    Item total = term(lane);
    for (Index round = 1; round < rounds; ++round)
      if (round * lanes + lane < count)
        stdpar::put(&total, Item(operation(total, term(round * lanes + lane))));
    stdpar::put(out + lane, total);
  }
}

/// The operation may be anything that associates and commutes.
template <class Item, class Operation, class Term>
Item fold(Index count, Item total, Operation operation, Term term) {
  if constexpr (isInferred<Item, Operation> ||
                !std::is_convertible_v<decltype(term(0)), Item>) {
    [[tornado::directive]] for (Index i = 0; i < count; ++i)
      total = operation(std::move(total), term(i));
    return total;
  } else {
    constexpr Index fan = 32, mostLanes = 1 << 18;
    if (count <= 0)
      return total;
    Index lanes = std::min(ceilDiv(count, fan), mostLanes);
    const Scratch<Item> first(lanes), second(ceilDiv(lanes, fan));
    Item *parts = first.data, *next = second.data;
    stdpar::foldInLanes(parts, lanes, count, operation, std::move(term));
    for (; lanes > 1; lanes = ceilDiv(lanes, fan), std::swap(parts, next))
      stdpar::foldInLanes(next, ceilDiv(lanes, fan), lanes, operation,
                          [parts](Index i) { return parts[i]; });
    return operation(total, parts[0]);
  }
}

template <class In, class Item, class Operation, class Function>
Item transform_reduce(In in, In end, Item total, Operation operation,
                      Function function) {
  return stdpar::fold(end - in, std::move(total), std::move(operation),
                      [=](Index i) mutable { return function(in[i]); });
}

template <class In, class Other, class Item, class Operation, class Function>
Item transform_reduce(In in, In end, Other other, Item total,
                      Operation operation, Function function) {
  return stdpar::fold(
      end - in, std::move(total), std::move(operation),
      [=](Index i) mutable { return function(in[i], other[i]); });
}

template <class In, class Other, class Item>
Item transform_reduce(In in, In end, Other other, Item total) {
  return stdpar::transform_reduce(in, end, other, std::move(total),
                                  std::plus<>(), std::multiplies<>());
}

template <class In, class Item = ValueOf<In>, class Operation = std::plus<>>
Item reduce(In in, In end, Item total = {}, Operation operation = {}) {
  return stdpar::transform_reduce(in, end, std::move(total),
                                  std::move(operation), Identity());
}

template <class In, class Predicate>
auto count_if(In in, In end, Predicate test) {
  return static_cast<decltype(end - in)>(
      stdpar::fold(end - in, Index{}, std::plus<>(), [=](Index i) mutable {
        return Index{test(in[i]) ? 1 : 0};
      }));
}

template <class In, class Item>
auto count(In in, In end, const Item &value) {
  return stdpar::count_if(in, end,
                          [&](const auto &each) { return each == value; });
}

/// The first of the least elements, or else the last of them.
template <bool takesLast, class In, class Compare>
In findLeast(In in, In end, Compare less) {
  struct Entry {
    ValueOf<In> value;
    Index place;
  };
  if (in == end)
    return end;
  auto entry = [=](Index i) { return Entry{in[i], i}; };
  auto better = [=](const Entry &a, const Entry &b) mutable {
    const bool wins =
        less(b.value, a.value) ||
        (!less(a.value, b.value) && (b.place > a.place) == takesLast);
    return wins ? b : a;
  };
  return in + stdpar::fold(end - in, entry(0), better, entry).place;
}

template <class Compare>
auto reversed(Compare less) {
  return
      [=](const auto &a, const auto &b) mutable -> bool { return less(b, a); };
}

template <class In, class Compare = std::less<>>
In min_element(In in, In end, Compare less = {}) {
  return stdpar::findLeast<false>(in, end, less);
}

template <class In, class Compare = std::less<>>
In max_element(In in, In end, Compare less = {}) {
  return stdpar::findLeast<false>(in, end, stdpar::reversed(less));
}

template <class In, class Compare = std::less<>>
std::pair<In, In> minmax_element(In in, In end, Compare less = {}) {
  return {stdpar::min_element(in, end, less),
          stdpar::findLeast<true>(in, end, stdpar::reversed(less))};
}

} // namespace tornado::stdpar

#endif // TORNADO_STDPAR_REDUCTIONS_H
