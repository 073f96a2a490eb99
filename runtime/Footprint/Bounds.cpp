#include "Footprint/Bounds.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace tornado {
namespace {

using abi::Op;
using abi::Relation;

/// An interval with room for unsigned values and for overflow.
struct Span {
  Wide low;
  Wide high;
};

constexpr Interval yes{-1, -1};
constexpr Interval no{0, 0};
constexpr Interval maybe{-1, 0};

Interval anything(unsigned bits) {
  const std::int64_t high =
      std::numeric_limits<std::int64_t>::max() >> (64 - bits);
  return {-high - 1, high};
}

std::int64_t signExtend(Wide value, unsigned bits) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(value)
                                   << (64 - bits)) >>
         (64 - bits);
}

Interval wrap(Span span, unsigned bits) {
  const Interval wrapped{signExtend(span.low, bits),
                         signExtend(span.high, bits)};
  const bool inOnePiece =
      Wide(wrapped.high) - wrapped.low == span.high - span.low;
  return inOnePiece ? wrapped : anything(bits);
}

Span asSigned(Interval value) { return {value.low, value.high}; }

Span asUnsigned(Interval value, unsigned bits) {
  const Wide modulus = Wide(1) << bits;
  if (value.low >= 0)
    return asSigned(value);
  if (value.high < 0)
    return {value.low + modulus, value.high + modulus};
  return {0, modulus - 1};
}

/// For an operation that is monotonic in each operand.
template <typename Function>
Span corners(Span a, Span b, Function function) {
  const auto [low, high] =
      std::minmax({function(a.low, b.low), function(a.low, b.high),
                   function(a.high, b.low), function(a.high, b.high)});
  return {low, high};
}

Span divide(Span a, Span b) {
  // A division that runs has no zero divisor.
  if (b.low == 0)
    b = {1, std::max<Wide>(b.high, 1)};
  if (b.low < 0 && b.high >= 0) {
    const Wide most = std::max(-a.low, a.high);
    return {-most, most};
  }
  return corners(a, b, [](Wide x, Wide y) { return x / y; });
}

Span remainder(Span a, Span b) {
  if (b.low == b.high && b.low != 0 && a.low / b.low == a.high / b.low)
    return {a.low % b.low, a.high % b.low};
  const Wide most = std::max<Wide>({-b.low, b.high, 1}) - 1;
  return {std::clamp<Wide>(a.low, -most, 0), std::clamp<Wide>(a.high, 0, most)};
}

Span shiftAmount(Interval amount, unsigned bits) {
  const Wide last = bits - 1;
  return {std::clamp<Wide>(amount.low, 0, last),
          std::clamp<Wide>(amount.high, 0, last)};
}

Interval complement(Interval value) { return {~value.high, ~value.low}; }

Interval bitwiseAnd(Interval a, Interval b, unsigned bits) {
  if (a.isPoint() && b.isPoint())
    return {a.low & b.low, a.low & b.low};
  if (a.isPoint())
    std::swap(a, b);
  if (b == yes)
    return a;
  if (b.isPoint() && b.low < 0)
    if (std::has_single_bit(0 - static_cast<std::uint64_t>(b.low)))
      return {a.low & b.low, a.high & b.low};
  if (b.isPoint() && b.low >= 0)
    if (std::has_single_bit(static_cast<std::uint64_t>(b.low) + 1) &&
        (a.low & ~b.low) == (a.high & ~b.low))
      return {a.low & b.low, a.high & b.low};
  if (a.low >= 0 && b.low >= 0)
    return {0, std::min(a.high, b.high)};
  if (a.low >= 0 || b.low >= 0)
    return {0, a.low >= 0 ? a.high : b.high};
  return anything(bits);
}

/// Bounds both `a | b` and `a ^ b`.
Interval bitwiseMix(Interval a, Interval b, unsigned bits) {
  if (a.low < 0 || b.low < 0)
    return anything(bits);
  const auto highest = static_cast<std::uint64_t>(a.high | b.high);
  const Wide filled = (Wide(1) << std::bit_width(highest)) - 1;
  return wrap({0, std::min(filled, Wide(a.high) + b.high)}, bits);
}

bool isUnsigned(Relation relation) { return relation >= Relation::Below; }

Interval less(Span a, Span b) {
  if (a.high < b.low)
    return yes;
  return a.low >= b.high ? no : maybe;
}

Interval compare(Relation relation, Span a, Span b) {
  switch (relation) {
  case Relation::Equal:
    if (a.high < b.low || b.high < a.low)
      return no;
    return a.low == a.high && b.low == b.high ? yes : maybe;
  case Relation::NotEqual:
    return complement(compare(Relation::Equal, a, b));
  case Relation::Less:
  case Relation::Below:
    return less(a, b);
  case Relation::LessOrEqual:
  case Relation::BelowOrEqual:
    return complement(less(b, a));
  case Relation::Greater:
  case Relation::Above:
    return less(b, a);
  case Relation::GreaterOrEqual:
  case Relation::AboveOrEqual:
    return complement(less(a, b));
  }
  return maybe;
}

Span assume(Relation relation, Span a, Span b) {
  switch (relation) {
  case Relation::Equal:
    return {std::max(a.low, b.low), std::min(a.high, b.high)};
  case Relation::NotEqual:
    if (b.low != b.high)
      return a;
    return {a.low + (a.low == b.low), a.high - (a.high == b.low)};
  case Relation::Less:
  case Relation::Below:
    return {a.low, std::min(a.high, b.high - 1)};
  case Relation::LessOrEqual:
  case Relation::BelowOrEqual:
    return {a.low, std::min(a.high, b.high)};
  case Relation::Greater:
  case Relation::Above:
    return {std::max(a.low, b.low + 1), a.high};
  case Relation::GreaterOrEqual:
  case Relation::AboveOrEqual:
    return {std::max(a.low, b.low), a.high};
  }
  return a;
}

Interval applyRelation(const abi::Node &node, unsigned bits, Interval a,
                       Interval b) {
  const auto relation = static_cast<Relation>(node.c);
  auto view = [&](Interval value) {
    return isUnsigned(relation) ? asUnsigned(value, bits) : asSigned(value);
  };
  if (node.op == Op::Compare)
    return compare(relation, view(a), view(b));
  const Span narrowed = assume(relation, view(a), view(b));
  if (narrowed.low > narrowed.high)
    return a;
  const Interval result = wrap(narrowed, bits);
  const Interval both{std::max(result.low, a.low),
                      std::min(result.high, a.high)};
  return both.low <= both.high ? both : a;
}

} // namespace

Interval applyBinary(Op op, unsigned bits, Interval a, Interval b) {
  const Span x = asSigned(a), y = asSigned(b);
  const Span ux = asUnsigned(a, bits), uy = asUnsigned(b, bits);
  auto least = [](Wide p, Wide q) { return std::min(p, q); };
  auto most = [](Wide p, Wide q) { return std::max(p, q); };
  auto shiftRight = [](Wide p, Wide q) { return p >> static_cast<int>(q); };
  const bool exact = a.isPoint() && b.isPoint();
  switch (op) {
  case Op::Add:
    return wrap({x.low + y.low, x.high + y.high}, bits);
  case Op::Sub:
    return wrap({x.low - y.high, x.high - y.low}, bits);
  case Op::Mul:
    return wrap(corners(x, y, [](Wide p, Wide q) { return p * q; }), bits);
  case Op::DivSigned:
    return wrap(divide(x, y), bits);
  case Op::DivUnsigned:
    return wrap(divide(ux, uy), bits);
  case Op::RemSigned:
    return wrap(remainder(x, y), bits);
  case Op::RemUnsigned:
    return wrap(remainder(ux, uy), bits);
  case Op::ShiftLeft:
    return wrap(corners(x, shiftAmount(b, bits),
                        [](Wide p, Wide q) {
                          return p * (Wide(1) << static_cast<int>(q));
                        }),
                bits);
  case Op::ShiftRightSigned:
    return wrap(corners(x, shiftAmount(b, bits), shiftRight), bits);
  case Op::ShiftRightUnsigned:
    return wrap(corners(ux, shiftAmount(b, bits), shiftRight), bits);
  case Op::And:
    return bitwiseAnd(a, b, bits);
  case Op::Or:
    if (exact || bits == 1)
      return complement(bitwiseAnd(complement(a), complement(b), bits));
    return bitwiseMix(a, b, bits);
  case Op::Xor:
    if (exact)
      return {a.low ^ b.low, a.low ^ b.low};
    return b == yes ? complement(a) : bitwiseMix(a, b, bits);
  case Op::MinSigned:
    return wrap(corners(x, y, least), bits);
  case Op::MaxSigned:
    return wrap(corners(x, y, most), bits);
  case Op::MinUnsigned:
    return wrap(corners(ux, uy, least), bits);
  case Op::MaxUnsigned:
    return wrap(corners(ux, uy, most), bits);
  default:
    return anything(bits);
  }
}

Bounds::Bounds(const abi::Loop &loop, const abi::U64 *values,
               std::span<const Interval> box)
    : loop(loop) {
  intervals.reserve(loop.nodes.size);
  auto evaluate = [&](const abi::Node &node) -> Interval {
    switch (node.op) {
    case Op::Value:
      return wrap({values[node.a], values[node.a]}, node.bits);
    case Op::Counter: {
      if (node.a < box.size())
        return box[node.a];
      const std::uint64_t count = std::max<std::uint64_t>(maxCount(node.a), 1);
      return wrap({0, count - 1}, 64);
    }
    case Op::Unknown:
      return anything(node.bits);
    case Op::Resize:
      return wrap(asSigned(intervals[node.a]), node.bits);
    case Op::ZeroExtend:
      return wrap(asUnsigned(intervals[node.a], loop.nodes[node.a].bits),
                  node.bits);
    case Op::Select: {
      const Interval b = intervals[node.b], c = intervals[node.c];
      if (intervals[node.a].isPoint())
        return intervals[node.a].isTrue() ? b : c;
      return {std::min(b.low, c.low), std::max(b.high, c.high)};
    }
    case Op::Compare:
    case Op::Assume:
      return applyRelation(node, loop.nodes[node.a].bits, intervals[node.a],
                           intervals[node.b]);
    default:
      return applyBinary(node.op, node.bits, intervals[node.a],
                         intervals[node.b]);
    }
  };
  for (const abi::Node &node : loop.nodes)
    intervals.push_back(evaluate(node));
}

std::uint64_t Bounds::maxCount(abi::U32 counter) const {
  return static_cast<std::uint64_t>(
      asUnsigned(intervals[loop.countNodes[counter]], 64).high);
}

} // namespace tornado
