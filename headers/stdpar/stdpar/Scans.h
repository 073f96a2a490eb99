// Running totals.

#ifndef TORNADO_STDPAR_SCANS_H
#define TORNADO_STDPAR_SCANS_H

#include "Basics.h"

namespace tornado::stdpar {

template <bool isInclusive, class Out, class Item, class Operation, class Term>
void scanStep(Out out, Index i, Item &total, Operation &operation, Term &term) {
  Item next = operation(total, term(i));
  out[i] = isInclusive ? next : total;
  total = std::move(next);
}

template <class Item>
struct Element {
  const Item *data;
  Item operator()(Index i) const { return data[i]; }
};

/// The operation need only associate. Each iteration takes a run of terms,
/// after a scan of the runs' sums.
template <bool isInclusive, class Out, class Item, class Operation, class Term>
void scanInRuns(Out out, Index count, const Item &initial, Operation operation,
                Term term) {
  constexpr Index length = 16;
  const Index runs = ceilDiv(count, length);
  const Scratch<Item> sumsOwner(runs), startsOwner(runs);
  Item *const sums = sumsOwner.data, *const starts = startsOwner.data;
  const Item first = initial;
  if (runs > 1) {
    [[tornado::directive]] for (Index run = 0; run < runs - 1; ++run) {
      Item sum = term(run * length);
      for (Index step = 1; step < length; ++step)
        sum = operation(sum, term(run * length + step));
      stdpar::put(sums + run, sum);
    }
    stdpar::scanInRuns<true>(starts, runs - 1, first, operation,
                             Element<Item>{sums});
  }
  [[tornado::directive]] for (Index run = 0; run < runs; ++run) {
    Item total = first;
    if (run > 0)
      total = starts[run - 1];
    for (Index step = 0; step < length; ++step)
      if (run * length + step < count)
        stdpar::scanStep<isInclusive>(out, run * length + step, total,
                                      operation, term);
  }
}

template <class In, class Out>
bool isInPlace(In in, Out out) {
  if constexpr (std::is_lvalue_reference_v<decltype(*in)> &&
                std::is_lvalue_reference_v<decltype(*out)>)
    return static_cast<const void *>(std::addressof(*in)) ==
           std::addressof(*out);
  return false;
}

template <bool isInclusive, class In, class Out, class Item, class Operation,
          class Function>
Out scan(In in, In end, Out out, Item total, Operation operation,
         Function function) {
  const Index count = end - in;
  auto term = [=](Index i) mutable { return function(in[i]); };
  if constexpr (isPlain<Item> && std::is_convertible_v<decltype(term(0)), Item>)
    if (count > 0 &&
        (!isInferred<Item, Operation> || stdpar::isInPlace(in, out))) {
      stdpar::scanInRuns<isInclusive>(out, count, total, operation, term);
      return out + count;
    }
  if constexpr (isInferred<Item, Operation> ||
                !std::is_convertible_v<decltype(term(0)), Item>) {
    [[tornado::directive]] for (Index i = 0; i < count; ++i)
      stdpar::scanStep<isInclusive>(out, i, total, operation, term);
  }
  return out + count;
}

template <class In, class Out, class Item, class Operation, class Function>
Out transform_exclusive_scan(In in, In end, Out out, Item total,
                             Operation operation, Function function) {
  return stdpar::scan<false>(in, end, out, std::move(total), operation,
                             function);
}

template <class In, class Out, class Operation, class Function, class Item>
Out transform_inclusive_scan(In in, In end, Out out, Operation operation,
                             Function function, Item total) {
  return stdpar::scan<true>(in, end, out, std::move(total), operation,
                            function);
}

template <class In, class Out, class Operation, class Function>
Out transform_inclusive_scan(In in, In end, Out out, Operation operation,
                             Function function) {
  if (in == end)
    return out;
  auto first = function(*in);
  *out = first;
  return stdpar::scan<true>(in + 1, end, out + 1, std::move(first), operation,
                            function);
}

template <class In, class Out, class Item, class Operation = std::plus<>>
Out exclusive_scan(In in, In end, Out out, Item total,
                   Operation operation = {}) {
  return stdpar::scan<false>(in, end, out, std::move(total), operation,
                             Identity());
}

template <class In, class Out, class Operation = std::plus<>, class... Total>
Out inclusive_scan(In in, In end, Out out, Operation operation = {},
                   Total... total) {
  return stdpar::transform_inclusive_scan(in, end, out, operation, Identity(),
                                          std::move(total)...);
}

} // namespace tornado::stdpar

#endif // TORNADO_STDPAR_SCANS_H
