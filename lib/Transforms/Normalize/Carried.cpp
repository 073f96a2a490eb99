#include "Carried.h"

#include "tornado/Transforms/Utils/Accumulators.h"
#include "tornado/Transforms/Utils/Evaluate.h"

using namespace mlir;

namespace tornado {
namespace {

/// Follows the merges of a carried value with a flag: whether it was assigned
/// on the way, and if `onlyNan` is set, whether it was assigned a NaN.
class AssignedFlag {
public:
  AssignedFlag(scf::ForOp loop, unsigned position, bool onlyNan)
      : top(loop), start(loop.getRegionIterArg(position)),
        closure(mergeClosure(start, loop)), onlyNan(onlyNan) {
    top.setInsertionPointToStart(loop.getBody());
  }

  Value of(Value value) {
    if (value == start || !closure.contains(value))
      return top.boolean(value != start && !onlyNan);
    if (const Value known = flags.lookup(value))
      return known;
    Builder builder = top;
    builder.setInsertionPointAfterValue(value);
    if (auto select = value.getDefiningOp<arith::SelectOp>()) {
      const Value a = incoming(builder, select.getTrueValue(), value);
      const Value b = incoming(builder, select.getFalseValue(), value);
      return flags[value] = builder.select(select.getCondition(), a, b);
    }
    const Variable variable(top, top.getI1Type(), "assigned");
    const Value flag = flags[value] = variable.get(builder);
    SmallVector<OpOperand *> uses;
    for (const Value source : mergedFrom(value))
      for (OpOperand &use : source.getUses())
        if (llvm::is_contained(mergedInto(use), value))
          uses.push_back(&use);
    for (OpOperand *use : uses) {
      Builder before(use->getOwner());
      variable.set(before, incoming(before, use->get(), value));
    }
    return flag;
  }

private:
  Value incoming(Builder &builder, Value source, Value merge) {
    const std::optional<Choice> choice = asChoice(merge);
    if (!onlyNan || !choice || closure.contains(source) || isUndefined(source))
      return of(source);
    const Value kept =
        choice->onTrue == source ? choice->onFalse : choice->onTrue;
    return builder.bitOr(
        of(kept),
        builder.make<arith::CmpFOp>(arith::CmpFPredicate::UNO, source, source));
  }

  Builder top;
  Value start;
  ValueSet closure;
  bool onlyNan;
  DenseMap<Value, Value> flags;
};

void declineIf(Builder &builder, Value condition, StringRef cause) {
  builder.ifThen(condition, [&] {
    builder.make<TrapOp>(Ending::Declined, builder.i32(0), cause);
  });
}

void declineNan(Builder &builder, Value a, Value b) {
  declineIf(builder,
            builder.make<arith::CmpFOp>(arith::CmpFPredicate::UNO, a, b),
            "a NaN has no place in the order by which it chooses");
}

/// Copies an iteration's recurrence, from another start and with other steps.
class Probe {
public:
  Probe(scf::ForOp loop, const Recurrence &recurrence, Builder &top)
      : loop(loop), recurrence(recurrence), top(top),
        carried(loop.getRegionIterArg(recurrence.position)) {}

  Value from(Value start) {
    mapping = {};
    for (const Value other : loop.getRegionIterArgs())
      mapping.map(other,
                  other == carried
                      ? start
                      : top.make<UndefinedOp>(other.getType()).getResult());
    for (RunningOp earlier : loop.getOps<RunningOp>())
      mapping.map(earlier.getResult(), earlier.getResult());
    return evaluateWithoutEffects(
        top, loop.getYieldedValues()[recurrence.position], mapping, loop);
  }

  /// What is left of a one if nothing is added or assigned. With `onlyKeeps`,
  /// nothing else is done to it either.
  Value scaleOne(bool onlyKeeps) {
    const Type type = carried.getType();
    Value result = from(top.constant(identityOf(
        type.isInteger() ? Operator::Mul : Operator::MulFloat, type)));
    for (const Value value : llvm::drop_begin(recurrence.chain)) {
      if (!mergedFrom(value).empty()) {
        dropAssignments(value);
      } else if (const Value plain =
                     simplified(value.getDefiningOp(), onlyKeeps)) {
        Value copy = mapping.lookup(value);
        result = result == copy ? plain : result;
        copy.replaceAllUsesWith(plain);
      }
    }
    return result;
  }

private:
  void dropAssignments(Value merge) {
    for (const Value source : mergedFrom(merge))
      for (OpOperand &use : source.getUses())
        if (!recurrence.chain.contains(source) &&
            llvm::is_contained(mergedInto(use), merge) &&
            mapping.contains(use.getOwner())) {
          Operation *copy = mapping.lookup(use.getOwner());
          copy->setOperand(use.getOperandNumber(),
                           Builder(copy).zero(source.getType()));
        }
  }

  /// Null if the operation stays.
  Value simplified(Operation *op, bool onlyKeeps) {
    Operation *copy = mapping.lookup(op);
    Builder builder(copy);
    const bool isInteger = op->getResult(0).getType().isInteger();
    if (op->getNumOperands() == 1)
      return onlyKeeps && isa<arith::NegFOp>(op) ? copy->getOperand(0)
                                                 : nullptr;
    const unsigned side = !recurrence.chain.contains(op->getOperand(0));
    const Value own = copy->getOperand(side);
    if (side == 0 && recurrence.chain.contains(op->getOperand(1)))
      return onlyKeeps
                 ? builder.apply(isInteger ? Operator::Or : Operator::MaxFloat,
                                 own, copy->getOperand(1))
                 : nullptr;
    if (onlyKeeps)
      return own;
    if (isa<arith::AddIOp, arith::SubIOp, arith::AddFOp, arith::SubFOp>(op))
      copy->setOperand(1 - side, builder.zero(own.getType()));
    return nullptr;
  }

  scf::ForOp loop;
  const Recurrence &recurrence;
  Builder &top;
  const Value carried;
  IRMapping mapping;
};

} // namespace

Value buildAssignedFlag(scf::ForOp loop, unsigned position, bool onlyNan) {
  return AssignedFlag(loop, position, onlyNan)
      .of(loop.getYieldedValues()[position]);
}

bool markSpeculativeLoads(scf::ForOp loop, unsigned position) {
  const ForwardSlice slice(loop.getRegionIterArg(position), loop);
  bool hasAny = false;
  for (Operation *op : slice.operations)
    if (auto load = dyn_cast<LoadOp>(op);
        load && load.getBuffer().getType().getSpace() == Space::Global) {
      mark(load, speculativeAttrName);
      hasAny = true;
    }
  return hasAny;
}

void accumulateBest(scf::ForOp loop, const BestByOrder &order,
                    ArrayRef<Ends> ends, Builder &before, Builder &after) {
  IRMapping winner;
  SmallVector<Value> state, keys;
  for (const unsigned position : order.positions) {
    markSpeculativeLoads(loop, position);
    winner.map(loop.getRegionIterArg(position),
               state.emplace_back(loop.getYieldedValues()[position]));
  }
  const Value wins = buildAssignedFlag(loop, order.witness);
  Operation *yield = loop.getBody()->getTerminator();
  Builder bottom(yield);
  SmallVector<Preference> preferences;
  for (const BestByOrder::Key &key : order.keys) {
    preferences.push_back(key.preference);
    keys.push_back(bottom.zero(key.incumbent.getType()));
  }
  keys = bottom.ifElse(
      wins,
      [&] {
        if (order.isVacant) {
          const Value test =
              evaluate(bottom, order.isVacant->condition, winner, loop);
          declineIf(bottom, order.isVacant->holds ? test : bottom.bitNot(test),
                    "the element that it chooses looks like none");
        }
        return llvm::map_to_vector(
            order.keys, [&](const BestByOrder::Key &key) {
              const Value own = evaluate(bottom, key.incumbent, winner, loop);
              if (!own.getType().isInteger())
                declineNan(bottom, own, own);
              return own;
            });
      },
      keys);
  for (Operation *test : order.floatTests) {
    Builder at(test);
    declineNan(at, test->getOperand(0), test->getOperand(1));
  }

  SmallVector<Value> share{wins};
  llvm::append_range(share, llvm::concat<Value>(keys, state));
  AccumulatorOp best = buildOrderAccumulator(
      before, nameOf(loop.getRegionIterArg(order.positions[0]).getLoc()),
      preferences, ValueRange(share).getTypes());
  bottom.make<ContributeOp>(best, share);
  const ValueRange result =
      after.make<ResultOp>(best.getStateTypes(), best).getValues();
  for (auto [position, value] :
       llvm::zip(order.positions, result.take_back(state.size()))) {
    auto [initial, final] = ends[position];
    Value carried = loop.getRegionIterArg(position);
    carried.replaceAllUsesWith(initial);
    yield->setOperand(position, carried);
    final.replaceAllUsesWith(after.select(result[0], value, initial));
  }
}

void introduceRunning(scf::ForOp loop, const Recurrence &recurrence) {
  Builder host(loop), top = Builder::atStartOf(loop);
  for (RunningOp earlier : loop.getOps<RunningOp>())
    top.setInsertionPointAfter(earlier);
  Value carried = loop.getRegionIterArg(recurrence.position);
  const Type type = carried.getType();
  const bool scales =
      recurrence.kind == Operator::Add || recurrence.kind == Operator::AddFloat;
  Probe probe(loop, recurrence, top);
  const Value term =
      probe.from(top.constant(identityOf(recurrence.kind, type)));
  Value keeps, factor, modulus;
  if (recurrence.modulus) {
    IRMapping none;
    modulus =
        host.add(host.resize(evaluate(host, recurrence.modulus, none, loop),
                             host.getI64Type(), false),
                 recurrence.isMask);
    keeps = top.integer(type, 1);
    const Value ofOne = probe.from(keeps),
                gap = top.fold<arith::SubIOp>(ofOne, term),
                wrapped = top.apply(Operator::Add, gap,
                                    top.resize(modulus, type, false));
    factor = top.select(top.compare(arith::CmpIPredicate::ult, ofOne, term),
                        wrapped, gap);
  } else {
    keeps = probe.scaleOne(/*onlyKeeps=*/true);
    factor = scales ? probe.scaleOne(/*onlyKeeps=*/false) : keeps;
  }
  // Memory has no single bits.
  auto stored = [&](Builder &at, Value value) {
    return type.isInteger(1) ? at.resize(value, at.getI8Type(), true) : value;
  };
  const std::array operands{stored(top, keeps), stored(top, factor),
                            stored(top, term)};
  auto running = top.make<RunningOp>(
      recurrence.kind, stored(host, loop.getInitArgs()[recurrence.position]),
      operands[0], operands[1], operands[2], modulus);
  carried.replaceAllUsesWith(type.isInteger(1) ? top.resize(running, type, true)
                                               : running.getResult());
  Builder bottom(loop.getBody()->getTerminator());
  bottom.make<AdvanceOp>(
      running, stored(bottom, loop.getYieldedValues()[recurrence.position]));
}

} // namespace tornado
