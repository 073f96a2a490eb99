#include "Nodes.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tornado::stub {

using abi::Op;
using abi::Relation;

/// The two enumerations list the same relations in the same order.
Relation relationOf(arith::CmpIPredicate predicate) {
  static_assert(static_cast<int>(arith::CmpIPredicate::uge) ==
                static_cast<int>(Relation::AboveOrEqual));
  return static_cast<Relation>(predicate);
}

static Relation mirrored(Relation relation) {
  if (relation < Relation::Less)
    return relation;
  return static_cast<Relation>(((static_cast<int>(relation) - 2) ^ 2) + 2);
}

Op opOf(Operation *op) {
  return TypeSwitch<Operation *, Op>(op)
      .Case([](arith::AddIOp) { return Op::Add; })
      .Case([](arith::SubIOp) { return Op::Sub; })
      .Case([](arith::MulIOp) { return Op::Mul; })
      .Case([](arith::DivSIOp) { return Op::DivSigned; })
      .Case([](arith::DivUIOp) { return Op::DivUnsigned; })
      .Case([](arith::RemSIOp) { return Op::RemSigned; })
      .Case([](arith::RemUIOp) { return Op::RemUnsigned; })
      .Case([](arith::ShLIOp) { return Op::ShiftLeft; })
      .Case([](arith::ShRSIOp) { return Op::ShiftRightSigned; })
      .Case([](arith::ShRUIOp) { return Op::ShiftRightUnsigned; })
      .Case([](arith::AndIOp) { return Op::And; })
      .Case([](arith::OrIOp) { return Op::Or; })
      .Case([](arith::XOrIOp) { return Op::Xor; })
      .Case([](arith::MinSIOp) { return Op::MinSigned; })
      .Case([](arith::MaxSIOp) { return Op::MaxSigned; })
      .Case([](arith::MinUIOp) { return Op::MinUnsigned; })
      .Case([](arith::MaxUIOp) { return Op::MaxUnsigned; })
      .Case([](arith::ExtSIOp) { return Op::Resize; })
      .Case([](arith::TruncIOp) { return Op::Resize; })
      .Case([](arith::ExtUIOp) { return Op::ZeroExtend; })
      .Case([](arith::CmpIOp) { return Op::Compare; })
      .Default(Op::Unknown);
}

// A counter's node is bounded by its count, so the counts come first.
Nodes::Nodes(const AccessAnalysis &analysis, Values &values)
    : analysis(analysis), values(values) {
  for (const Linearizer::Counter &counter : analysis.linearizer.counters)
    counts.push_back(get(counter.count, plain));
}

unsigned NodeList::add(Op op, unsigned bits, unsigned a, unsigned b,
                       unsigned c) {
  const auto [entry, isNew] =
      numbers.try_emplace({op, bits, a, b, c}, nodes.size());
  if (isNew)
    nodes.push_back({op, static_cast<abi::U8>(bits), a, b, c});
  return entry->second;
}

unsigned Nodes::describe(Value value, Context &context) {
  const unsigned bits = value.getType().getIntOrFloatBitWidth();
  if (isInvariant(value, analysis.scope))
    return add(Op::Value, bits, values.indexOf(value));
  if (const auto counter = analysis.linearizer.counterNumber(value))
    return add(Op::Counter, bits, *counter);
  if (const std::optional<Choice> choice = asChoice(value)) {
    const unsigned condition = get(choice->condition, context);
    const unsigned onTrue = get(choice->onTrue, context);
    return add(Op::Select, bits, condition, onTrue,
               get(choice->onFalse, context));
  }
  Operation *op = value.getDefiningOp();
  if (!op || opOf(op) == Op::Unknown)
    return add(Op::Unknown, bits);
  const unsigned a = get(op->getOperand(0), context);
  const unsigned b =
      op->getNumOperands() > 1 ? get(op->getOperand(1), context) : 0;
  auto compare = dyn_cast<arith::CmpIOp>(op);
  return add(opOf(op), bits, a, b,
             compare ? static_cast<unsigned>(relationOf(compare.getPredicate()))
                     : 0);
}

unsigned Nodes::get(Value value, Context &context) {
  if (const auto found = context.known.find(value);
      found != context.known.end())
    return found->second;
  unsigned node = describe(value, context);
  for (const Fact &fact : context.facts)
    if (fact.value == value)
      node = add(Op::Assume, nodes[node].bits, node, fact.bound,
                 static_cast<unsigned>(fact.relation));
  return context.known[value] = node;
}

unsigned Nodes::guardOf(const Access &access) {
  if (access.follows)
    return guardOf(analysis.accesses[*access.follows]);
  const unsigned yes = add(Op::Value, 1, values.indexOf(-1));
  unsigned guard = yes;
  auto require = [&](unsigned node) {
    guard = guard == yes ? node : add(Op::And, 1, guard, node);
  };
  for (const auto [condition, holds] : access.guards) {
    const unsigned node = get(condition, plain);
    require(holds ? node : add(Op::Xor, 1, node, yes));
  }
  for (const unsigned counter : access.counters)
    if (analysis.linearizer.counters[counter].loop != analysis.scope)
      require(add(Op::Compare, 1, add(Op::Counter, 64, counter),
                  counts[counter], static_cast<unsigned>(Relation::Below)));
  return guard;
}

unsigned Nodes::offsetOf(const Access &access) {
  if (analysis.isExact(access))
    return add(Op::Unknown, 64);
  SmallVector<Literal> literals;
  for (const Literal guard : access.guards)
    addImplied(guard, literals);
  Context context;
  for (const auto [condition, holds] : literals) {
    auto compare = condition.getDefiningOp<arith::CmpIOp>();
    if (!compare)
      continue;
    const Relation relation =
        relationOf(holds ? compare.getPredicate()
                         : arith::invertPredicate(compare.getPredicate()));
    const Value left = compare.getLhs(), right = compare.getRhs();
    if (!isInvariant(left, analysis.scope))
      context.facts.push_back({left, relation, get(right, plain)});
    if (!isInvariant(right, analysis.scope))
      context.facts.push_back({right, mirrored(relation), get(left, plain)});
  }
  return get(access.offset, context.facts.empty() ? plain : context);
}

} // namespace tornado::stub
