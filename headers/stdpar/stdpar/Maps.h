// The algorithms that treat each element by itself.

#ifndef TORNADO_STDPAR_MAPS_H
#define TORNADO_STDPAR_MAPS_H

#include "Basics.h"

namespace tornado::stdpar {

template <class In, class Size, class Function>
In for_each_n(In in, Size size, Function function) {
  const Index count = std::max<Index>(size, 0);
  [[tornado::directive]] for (Index i = 0; i < count; ++i)
    function(in[i]);
  return in + count;
}

template <class In, class Function>
void for_each(In in, In end, Function function) {
  stdpar::for_each_n(in, end - in, std::move(function));
}

template <class In, class Out, class Function>
Out transform(In in, In end, Out out, Function function) {
  const Index count = end - in;
  [[tornado::directive]] for (Index i = 0; i < count; ++i)
    out[i] = function(in[i]);
  return out + count;
}

template <class In, class Other, class Out, class Function>
Out transform(In in, In end, Other other, Out out, Function function) {
  const Index count = end - in;
  [[tornado::directive]] for (Index i = 0; i < count; ++i)
    out[i] = function(in[i], other[i]);
  return out + count;
}

template <class In, class Size, class Out>
Out copy_n(In in, Size size, Out out) {
  const Index count = std::max<Index>(size, 0);
  [[tornado::directive]] for (Index i = 0; i < count; ++i)
    out[i] = in[i];
  return out + count;
}

template <class In, class Out>
Out copy(In in, In end, Out out) {
  return stdpar::copy_n(in, end - in, out);
}

template <class In, class Out>
Out move(In in, In end, Out out) {
  return stdpar::copy_n(std::make_move_iterator(in), end - in, out);
}

template <class Out, class Size, class Item>
Out fill_n(Out out, Size size, const Item &value) {
  const Index count = std::max<Index>(size, 0);
  const std::conditional_t<isPlain<Item>, Item, const Item &> own = value;
  [[tornado::directive]] for (Index i = 0; i < count; ++i)
    out[i] = own;
  return out + count;
}

template <class Out, class Item>
void fill(Out out, Out end, const Item &value) {
  stdpar::fill_n(out, end - out, value);
}

template <class Out, class Size, class Generator>
Out generate_n(Out out, Size size, Generator generator) {
  const Index count = std::max<Index>(size, 0);
  [[tornado::directive]] for (Index i = 0; i < count; ++i)
    out[i] = generator();
  return out + count;
}

template <class Out, class Generator>
void generate(Out out, Out end, Generator generator) {
  stdpar::generate_n(out, end - out, std::move(generator));
}

template <class In, class Predicate, class Item>
void replace_if(In in, In end, Predicate test, const Item &value) {
  const Index count = end - in;
  [[tornado::directive]] for (Index i = 0; i < count; ++i)
    if (test(in[i]))
      in[i] = value;
}

template <class In, class Item>
void replace(In in, In end, const Item &old, const Item &value) {
  stdpar::replace_if(
      in, end, [&](const auto &each) { return each == old; }, value);
}

template <class In, class Out, class Predicate, class Item>
Out replace_copy_if(In in, In end, Out out, Predicate test, const Item &value) {
  const Index count = end - in;
  [[tornado::directive]] for (Index i = 0; i < count; ++i)
    if (test(in[i]))
      out[i] = value;
    else
      out[i] = in[i];
  return out + count;
}

template <class In, class Out, class Item>
Out replace_copy(In in, In end, Out out, const Item &old, const Item &value) {
  return stdpar::replace_copy_if(
      in, end, out, [&](const auto &each) { return each == old; }, value);
}

template <class In, class Other>
Other swap_ranges(In in, In end, Other other) {
  const Index count = end - in;
  [[tornado::directive]] for (Index i = 0; i < count; ++i)
    std::iter_swap(in + i, other + i);
  return other + count;
}

template <class In>
void reverse(In in, In end) {
  stdpar::swap_ranges(in, in + (end - in) / 2, std::make_reverse_iterator(end));
}

template <class In, class Out>
Out reverse_copy(In in, In end, Out out) {
  return stdpar::copy_n(std::make_reverse_iterator(end), end - in, out);
}

template <class In, class Out>
Out rotate_copy(In in, In middle, In end, Out out) {
  return stdpar::copy(in, middle, stdpar::copy(middle, end, out));
}

template <class In, class Out, class Operation = std::minus<>>
Out adjacent_difference(In in, In end, Out out, Operation operation = {}) {
  return in == end
             ? out
             : stdpar::transform(in + 1, end, in, stdpar::copy_n(in, 1, out),
                                 std::move(operation));
}

} // namespace tornado::stdpar

#endif // TORNADO_STDPAR_MAPS_H
