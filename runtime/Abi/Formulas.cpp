#include "Abi/Formulas.h"

#include "Support/Failure.h"
#include "Support/Range.h"

#include <algorithm>

namespace tornado {
namespace {

using abi::Op;
using abi::Relation;

std::int64_t signExtend(std::uint64_t value, unsigned bits) {
  return static_cast<std::int64_t>(value << (64 - bits)) >> (64 - bits);
}

std::uint64_t zeroExtend(std::int64_t value, unsigned bits) {
  return static_cast<std::uint64_t>(value) & UINT64_MAX >> (64 - bits);
}

/// Sign extension keeps the unsigned order, so the width does not matter.
bool compare(Relation relation, std::int64_t a, std::int64_t b) {
  const std::uint64_t x = a, y = b;
  switch (relation) {
  case Relation::Equal:
    return a == b;
  case Relation::NotEqual:
    return a != b;
  case Relation::Less:
    return a < b;
  case Relation::LessOrEqual:
    return a <= b;
  case Relation::Greater:
    return a > b;
  case Relation::GreaterOrEqual:
    return a >= b;
  case Relation::Below:
    return x < y;
  case Relation::BelowOrEqual:
    return x <= y;
  case Relation::Above:
    return x > y;
  case Relation::AboveOrEqual:
    return x >= y;
  }
  throw Error("a formula has an unknown relation");
}

/// Only the low `bits` of the result count.
std::uint64_t calculate(Op op, unsigned bits, std::int64_t a, std::int64_t b) {
  const std::uint64_t x = zeroExtend(a, bits), y = zeroExtend(b, bits);
  switch (op) {
  case Op::Add:
    return x + y;
  case Op::Sub:
    return x - y;
  case Op::Mul:
    return x * y;
  case Op::DivSigned:
    return b ? static_cast<std::uint64_t>(Wide(a) / b) : 0;
  case Op::DivUnsigned:
    return y ? x / y : 0;
  case Op::RemSigned:
    return b ? static_cast<std::uint64_t>(Wide(a) % b) : 0;
  case Op::RemUnsigned:
    return y ? x % y : 0;
  case Op::ShiftLeft:
    return y < bits ? x << y : 0;
  case Op::ShiftRightSigned:
    return a >> std::min<std::uint64_t>(y, 63);
  case Op::ShiftRightUnsigned:
    return y < bits ? x >> y : 0;
  case Op::And:
    return x & y;
  case Op::Or:
    return x | y;
  case Op::Xor:
    return x ^ y;
  case Op::MinSigned:
    return std::min(a, b);
  case Op::MaxSigned:
    return std::max(a, b);
  case Op::MinUnsigned:
    return std::min(x, y);
  case Op::MaxUnsigned:
    return std::max(x, y);
  default:
    throw Error("a formula has an operation that only a loop's nodes may have");
  }
}

/// For each formula, whether it may ask the query.
std::vector<bool> findAskers(const abi::Loop &loop, abi::Query query) {
  std::vector<bool> asks;
  auto mayAsk = [&](const abi::Node &node) -> bool {
    switch (node.op) {
    case Op::Value:
    case Op::Constant:
      return false;
    case Op::Query:
      return static_cast<abi::Query>(node.a) == query;
    case Op::Resize:
    case Op::ZeroExtend:
      return asks[node.a];
    case Op::Select:
      return asks[node.a] || asks[node.b] || asks[node.c];
    default:
      return asks[node.a] || asks[node.b];
    }
  };
  for (const abi::Node &node : loop.formulas)
    asks.push_back(mayAsk(node));
  return asks;
}

} // namespace

std::int64_t Formulas::operator[](abi::U32 formula) {
  std::optional<std::int64_t> &value = known[formula];
  if (!value)
    value = signExtend(evaluate(nodes[formula]), nodes[formula].bits);
  return *value;
}

std::uint64_t Formulas::evaluate(const abi::Node &node) {
  Formulas &self = *this;
  switch (node.op) {
  case Op::Value:
    return values[node.a];
  case Op::Constant:
    return std::uint64_t{node.b} << 32 | node.a;
  case Op::Query:
    return answer(static_cast<abi::Query>(node.a), node.b);
  case Op::Resize:
  case Op::Assume:
    return self[node.a];
  case Op::ZeroExtend:
    return zeroExtend(self[node.a], nodes[node.a].bits);
  case Op::Select:
    return self[self[node.a] ? node.b : node.c];
  case Op::Compare:
    return compare(static_cast<Relation>(node.c), self[node.a], self[node.b])
               ? UINT64_MAX
               : 0;
  default:
    const std::int64_t a = self[node.a];
    if ((node.op == Op::And && a == 0) || (node.op == Op::Or && a == -1))
      return a;
    return calculate(node.op, node.bits, a, self[node.b]);
  }
}

bool runsOnCpuWithout(const abi::Loop &loop, abi::Query query) {
  const std::vector<bool> asks = findAskers(loop, query);
  auto isFree = [&](abi::U32 formula) {
    return formula == abi::none || !asks[formula];
  };
  auto hasFreeSchedule = [&](abi::Table<abi::Schedule> stage) {
    return std::ranges::any_of(stage, isFree, &abi::Schedule::conditionFormula);
  };
  return std::ranges::any_of(loop.variants, [&](const abi::Variant &variant) {
    return variant.forCpu &&
           std::ranges::all_of(variant.assumptions, isFree,
                               &abi::Assumption::holdsFormula) &&
           std::ranges::all_of(variant.stages, hasFreeSchedule);
  });
}

bool asksExtentOf(const abi::Loop &loop, abi::U32 root) {
  return std::ranges::any_of(loop.formulas, [&](const abi::Node &node) {
    const auto query = static_cast<abi::Query>(node.a);
    return node.op == Op::Query && node.b == root &&
           (query == abi::Query::LeastOffset || query == abi::Query::SpanBytes);
  });
}

} // namespace tornado
