#include "tornado/Transforms/Utils/Accumulators.h"

using namespace mlir;

namespace tornado {

using Combine = function_ref<SmallVector<Value>(ValueRange, ValueRange)>;

static AccumulatorOp build(Builder &builder, StringRef name, StringRef kind,
                           ArrayRef<Attribute> identity, bool ordered,
                           Combine combine) {
  auto accumulator =
      builder.make<AccumulatorOp>(name.empty() ? "result" : name, kind,
                                  builder.getArrayAttr(identity), ordered);
  SmallVector<Type> types = accumulator.getStateTypes();
  llvm::append_range(types, accumulator.getStateTypes());
  const OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.createBlock(
      &accumulator.getCombiner(), {}, types,
      SmallVector<Location>(types.size(), builder.getLoc()));
  builder.make<YieldOp>(
      combine(body->getArguments().take_front(identity.size()),
              body->getArguments().take_back(identity.size())));
  return accumulator;
}

static StringRef describe(Operator kind) {
  switch (kind) {
  case Operator::Add:
  case Operator::AddFloat:
    return "sum";
  case Operator::Mul:
  case Operator::MulFloat:
    return "product";
  case Operator::And:
  case Operator::Or:
  case Operator::Xor:
    return stringifyOperator(kind);
  case Operator::MinSigned:
  case Operator::MinUnsigned:
  case Operator::MinFloat:
    return "minimum";
  case Operator::MaxSigned:
  case Operator::MaxUnsigned:
  case Operator::MaxFloat:
    return "maximum";
  }
  llvm_unreachable("covered switch");
}

/// Half precision has no arithmetic on the devices.
static Value widened(Builder &builder, Value value) {
  if (!value.getType().isF16())
    return value;
  return builder.make<arith::ExtFOp>(builder.getF32Type(), value);
}

AccumulatorOp buildOperatorAccumulator(Builder &builder, StringRef name,
                                       Operator kind, TypedAttr identity) {
  return build(
      builder, name, describe(kind), identity, false,
      [&](ValueRange a, ValueRange b) {
        Value result =
            builder.apply(kind, widened(builder, a[0]), widened(builder, b[0]));
        if (identity.getType().isF16())
          result = builder.make<arith::TruncFOp>(identity.getType(), result);
        return SmallVector<Value>{result};
      });
}

AccumulatorOp buildComplexProductAccumulator(Builder &builder, StringRef name,
                                             Type type) {
  return build(builder, name, "complex product",
               {builder.getFloatAttr(type, 1), builder.getFloatAttr(type, 0)},
               false, [&](ValueRange a, ValueRange b) {
                 auto times = [&](unsigned first, unsigned second) {
                   return builder.apply(Operator::MulFloat, a[first],
                                        b[second]);
                 };
                 const Value reals = times(0, 0), imaginaries = times(1, 1);
                 const Value first = times(0, 1), second = times(1, 0);
                 return SmallVector<Value>{
                     builder.make<arith::SubFOp>(reals, imaginaries),
                     builder.make<arith::AddFOp>(first, second)};
               });
}

AccumulatorOp buildLastAccumulator(Builder &builder, StringRef name, Type type,
                                   bool ordered) {
  return build(builder, name, "last value",
               {builder.getBoolAttr(false), builder.getZeroAttr(type)}, ordered,
               [&](ValueRange a, ValueRange b) {
                 return SmallVector<Value>{builder.bitOr(a[0], b[0]),
                                           builder.select(b[0], b[1], a[1])};
               });
}

/// A key that loses to every candidate that could win at all.
static TypedAttr weakestKey(Preference preference, Type type) {
  if (auto real = dyn_cast<FloatType>(type))
    return FloatAttr::get(type, preference.isUnsigned
                                    ? APFloat::getQNaN(real.getFloatSemantics())
                                    : APFloat::getInf(real.getFloatSemantics(),
                                                      preference.greater));
  if (preference.isUnsigned)
    return identityOf(preference.greater ? Operator::MaxUnsigned
                                         : Operator::MinUnsigned,
                      type);
  return identityOf(
      preference.greater ? Operator::MaxSigned : Operator::MinSigned, type);
}

Value beats(Builder &builder, Preference preference, Value candidate,
            Value incumbent) {
  const bool isInteger = candidate.getType().isInteger();
  const char usual = isInteger ? 's' : 'o';
  const std::string name{preference.isUnsigned ? 'u' : usual,
                         preference.greater ? 'g' : 'l',
                         preference.orEqual ? 'e' : 't'};
  if (const auto predicate = arith::symbolizeCmpFPredicate(name);
      predicate && !isInteger)
    return builder.make<arith::CmpFOp>(*predicate, widened(builder, candidate),
                                       widened(builder, incumbent));
  return builder.compare(
      arith::symbolizeCmpIPredicate(name).value_or(arith::CmpIPredicate::eq),
      candidate, incumbent);
}

SmallVector<Value> startOfPart(Builder &builder, ArrayRef<Reduction> reductions,
                               ValueRange initial) {
  SmallVector<Value> start(initial);
  for (const Reduction &reduction : reductions)
    if (Value &value = start[reduction.positions[0]];
        reduction.kind == Reduction::Kind::Simple)
      value = builder.constant(identityOf(reduction.op, value.getType()));
  return start;
}

SmallVector<Value> appendPart(Builder &builder, ArrayRef<Reduction> reductions,
                              ValueRange running, ValueRange part) {
  SmallVector<Value> next(running);
  for (const Reduction &reduction : reductions) {
    const unsigned key = reduction.positions[0];
    if (reduction.kind == Reduction::Kind::Simple) {
      next[key] = builder.apply(reduction.op, running[key], part[key]);
      continue;
    }
    const Value wins =
        beats(builder, reduction.preference, part[key], running[key]);
    for (const unsigned position : reduction.positions)
      next[position] = builder.select(wins, part[position], running[position]);
  }
  return next;
}

static AccumulatorOp buildBest(Builder &builder, StringRef name,
                               Preference preference, TypeRange types,
                               SmallVector<Attribute> identity, bool ordered,
                               Combine combine) {
  identity.push_back(weakestKey(preference, types.front()));
  for (const Type type : types.drop_front())
    identity.push_back(builder.getZeroAttr(type));
  const std::string kind = std::string(types.size() > 1 ? "arg" : "") +
                           (preference.greater ? "max" : "min");
  return build(builder, name, kind, identity, ordered, combine);
}

AccumulatorOp buildBestAccumulator(Builder &builder, StringRef name,
                                   Preference preference, TypeRange types,
                                   unsigned depth) {
  const SmallVector<Attribute> nowhere(depth, builder.getI64IntegerAttr(-1));
  return buildBest(
      builder, name, preference, types, nowhere, /*ordered=*/false,
      [&](ValueRange a, ValueRange b) {
        const Value replaces = beats(builder, preference, b[depth], a[depth]),
                    stays = builder.bitNot(
                        beats(builder, preference, a[depth], b[depth]));
        // Most candidates lose by their keys alone.
        return builder.ifElse(
            preference.orEqual ? builder.bitOr(replaces, stays) : stays,
            [&] {
              Value isLater = builder.less(a[depth - 1], b[depth - 1]);
              for (const unsigned level : llvm::reverse(llvm::seq(depth - 1)))
                isLater =
                    builder.select(builder.equal(a[level], b[level]), isLater,
                                   builder.less(a[level], b[level]));
              const Value wins =
                  builder.bitAnd(builder.less(builder.i64(-1), b[0]),
                                 builder.select(isLater, replaces, stays));
              SmallVector<Value> state;
              for (auto [first, second] : llvm::zip(a, b))
                state.push_back(builder.select(wins, second, first));
              return state;
            },
            a);
      });
}

std::optional<Literal> findScreen(AccumulatorOp accumulator) {
  Block &body = accumulator.getCombiner().front();
  const ValueRange state = body.getTerminator()->getOperands();
  auto branch = state[0].getDefiningOp<scf::IfOp>();
  if (!branch || accumulator.getOrdered() ||
      !llvm::equal(state, branch.getResults()))
    return std::nullopt;
  for (const bool passes : {true, false})
    if (llvm::equal(
            (passes ? branch.elseYield() : branch.thenYield()).getOperands(),
            body.getArguments().take_front(state.size())))
      return Literal{branch.getCondition(), passes};
  return std::nullopt;
}

AccumulatorOp buildOrderAccumulator(Builder &builder, StringRef name,
                                    ArrayRef<Preference> preferences,
                                    TypeRange state) {
  const auto identity = llvm::map_to_vector(
      state, [&](Type type) -> Attribute { return builder.getZeroAttr(type); });
  return build(
      builder, name, "best element", identity, /*ordered=*/true,
      [&](ValueRange a, ValueRange b) {
        std::size_t key = preferences.size();
        Value wins = beats(builder, preferences.back(), b[key], a[key]);
        while (--key) {
          const Value stays =
                          beats(builder, preferences[key - 1], a[key], b[key]),
                      replaces =
                          beats(builder, preferences[key - 1], b[key], a[key]);
          wins = builder.bitOr(replaces,
                               builder.bitAnd(wins, builder.bitNot(stays)));
        }
        wins = builder.bitAnd(b[0], builder.bitOr(wins, builder.bitNot(a[0])));
        SmallVector<Value> best;
        for (auto [earlier, later] : llvm::zip(a, b))
          best.push_back(builder.select(wins, later, earlier));
        return best;
      });
}

AccumulatorOp buildNanTakingAccumulator(Builder &builder, StringRef name,
                                        Preference preference,
                                        TypeRange types) {
  const SmallVector<Attribute> flags(2, builder.getBoolAttr(false));
  return buildBest(
      builder, name, preference, types, flags, /*ordered=*/true,
      [&](ValueRange a, ValueRange b) {
        const Value wins = builder.bitAnd(
            b[0], builder.bitOr(b[1], beats(builder, preference, b[2], a[2])));
        SmallVector<Value> state{builder.bitOr(a[0], b[0]),
                                 builder.bitOr(a[1], b[1])};
        for (auto [earlier, later] :
             llvm::zip(a.drop_front(2), b.drop_front(2)))
          state.push_back(builder.select(wins, later, earlier));
        return state;
      });
}

SmallVector<Value> buildFinalState(Builder &builder, AccumulatorOp accumulator,
                                   ValueRange initial) {
  auto result =
      builder.make<ResultOp>(accumulator.getStateTypes(), accumulator);
  return accumulator.buildCombine(builder, initial, result.getValues());
}

} // namespace tornado
