// The algorithms that keep some elements, in their order.

#ifndef TORNADO_STDPAR_SELECTIONS_H
#define TORNADO_STDPAR_SELECTIONS_H

#include "Maps.h"

namespace tornado::stdpar {

template <class In, class Out, class Test>
Out select(In in, Index count, Out out, Test keeps) {
  Index kept = 0;
  [[tornado::directive]] for (Index i = 0; i < count; ++i)
    if (keeps(i))
      out[kept++] = in[i];
  return out + kept;
}

template <class In, class Out, class Predicate>
Out copy_if(In in, In end, Out out, Predicate test) {
  return stdpar::select(in, end - in, out,
                        [=](Index i) mutable { return test(in[i]); });
}

template <class In, class Out, class Predicate>
Out remove_copy_if(In in, In end, Out out, Predicate test) {
  return stdpar::copy_if(in, end, out, std::not_fn(test));
}

template <class In, class Out, class Item>
Out remove_copy(In in, In end, Out out, const Item &value) {
  return stdpar::remove_copy_if(
      in, end, out, [&](const auto &each) { return each == value; });
}

template <class In, class Out, class Equal = std::equal_to<>>
Out unique_copy(In in, In end, Out out, Equal same = {}) {
  return stdpar::select(in, end - in, out, [=](Index i) mutable {
    return i == 0 || !same(in[i - 1], in[i]);
  });
}

template <class In, class Yes, class No, class Predicate>
std::pair<Yes, No> partition_copy(In in, In end, Yes yes, No no,
                                  Predicate test) {
  return {stdpar::copy_if(in, end, yes, test),
          stdpar::remove_copy_if(in, end, no, test)};
}

/// Gives `action` the ends of a copy of a range, from which it may refill that.
template <class In, class Action>
In fromCopy(In in, In end, Action action) {
  const Index count = end - in;
  const Scratch<ValueOf<In>> owner(count);
  ValueOf<In> *const copy = owner.data;
  [[tornado::directive]] for (Index i = 0; i < count; ++i)
    stdpar::put<ValueOf<In>>(copy + i, in[i]);
  return action(copy, copy + count);
}

template <class In, class Predicate>
In remove_if(In in, In end, Predicate test) {
  return stdpar::fromCopy(in, end, [&](auto *first, auto *last) {
    return stdpar::remove_copy_if(first, last, in, test);
  });
}

template <class In, class Item>
In remove(In in, In end, Item value) {
  return stdpar::remove_if(in, end,
                           [=](const auto &each) { return each == value; });
}

template <class In, class Equal = std::equal_to<>>
In unique(In in, In end, Equal same = {}) {
  return stdpar::fromCopy(in, end, [&](auto *first, auto *last) {
    return stdpar::unique_copy(first, last, in, same);
  });
}

template <class In, class Predicate>
In stable_partition(In in, In end, Predicate test) {
  return stdpar::fromCopy(in, end, [&](auto *first, auto *last) {
    const In middle = stdpar::copy_if(first, last, in, test);
    stdpar::remove_copy_if(first, last, middle, test);
    return middle;
  });
}

template <class In, class Predicate>
In partition(In in, In end, Predicate test) {
  return stdpar::stable_partition(in, end, test);
}

template <class In>
In rotate(In in, In middle, In end) {
  return stdpar::fromCopy(in, end, [&](auto *first, auto *last) {
    stdpar::rotate_copy(first, first + (middle - in), last, in);
    return in + (end - middle);
  });
}

} // namespace tornado::stdpar

#endif // TORNADO_STDPAR_SELECTIONS_H
