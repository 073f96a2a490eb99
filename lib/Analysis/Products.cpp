#include "tornado/Analysis/Products.h"

#include "tornado/Dialect/Elements.h"

using namespace mlir;

namespace tornado {
namespace {

/// Each is one more pass over the steps.
constexpr std::size_t maxTerms = 4;

/// A term before its factors have sides.
struct Summand {
  Value value;
  bool isNegated;
  SmallVector<Literal> guards;
  SmallVector<scf::ForOp, 3> loops;
};

bool isZero(Value value) {
  return matchPattern(value, m_Zero()) || matchPattern(value, m_AnyZeroFloat());
}

/// Lists what `context.value` adds to `base`, which it must hold just once. A
/// null base stands for zero.
bool findSummands(const Summand &context, Value base,
                  SmallVectorImpl<Summand> &summands) {
  const Value value = context.value;
  if (base ? value == base && !context.isNegated : isZero(value))
    return true;
  auto visit = [&](Value part, Value own, bool flips = false) {
    Summand inner = context;
    inner.value = part;
    inner.isNegated ^= flips;
    return findSummands(inner, own, summands);
  };
  Operation *op = value.getDefiningOp();
  if (summands.size() > maxTerms || !op || !context.loops[0]->isAncestor(op))
    return false;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    Summand inner = context;
    inner.value = loop.getYieldedValues()[0];
    inner.loops.push_back(loop);
    return loop.getNumResults() == 1 && countOf(loop) && !context.isNegated &&
           visit(loop.getInitArgs()[0], base) &&
           findSummands(inner, loop.getRegionIterArg(0), summands);
  }
  if (const std::optional<Choice> choice = asChoice(value)) {
    auto isIdle = [&](Value side) {
      return base ? side == base : isZero(side);
    };
    const bool side = isIdle(choice->onFalse);
    Summand inner = context;
    inner.value = side ? choice->onTrue : choice->onFalse;
    addImplied({choice->condition, side}, inner.guards);
    return (side || isIdle(choice->onTrue)) &&
           findSummands(inner, base, summands);
  }
  if (isa<arith::AddFOp, arith::AddIOp, arith::SubFOp, arith::SubIOp>(op)) {
    const bool flips = isa<arith::SubFOp, arith::SubIOp>(op);
    const bool isLeft =
        base &&
        (op->getOperand(0) == base ||
         backwardSlice(op->getOperand(0), context.loops[0]).contains(base));
    return visit(op->getOperand(0), isLeft ? base : nullptr) &&
           visit(op->getOperand(1), isLeft ? nullptr : base, flips);
  }
  if (isa<arith::NegFOp>(op))
    return visit(op->getOperand(0), base, /*flips=*/true);
  summands.push_back(context);
  return !base;
}

class Matcher {
public:
  Matcher(const AccessAnalysis &analysis, ArrayRef<int> order)
      : analysis(analysis), nest(cast<NestOp>(analysis.scope)), order(order) {}

  std::optional<SumOfProducts> run(scf::ForOp outer) {
    SmallVector<Summand> summands;
    if (!findSummands({outer.getYieldedValues()[0], false, {}, {outer}},
                      outer.getRegionIterArg(0), summands) ||
        summands.empty() || summands.size() > maxTerms)
      return std::nullopt;
    found.loops = summands[0].loops;
    found.isSubtracted = llvm::all_of(
        summands, [](const Summand &summand) { return summand.isNegated; });
    for (const Summand &summand : summands) {
      SumOfProducts::Term &term = found.terms.emplace_back();
      term.isNegated = summand.isNegated != found.isSubtracted;
      if (summand.loops != found.loops || !addFactor(summand.value, term) ||
          term.sides[0].factors.empty() || term.sides[1].factors.empty())
        return std::nullopt;
    }
    for (auto [summand, term] : llvm::zip(summands, found.terms))
      for (const Literal guard : summand.guards) {
        const std::optional<unsigned> own = dimensionsOf(guard.condition);
        const unsigned side = own.value_or(0) & used[0] & ~used[1] ? 0 : 1;
        if (!own || (side == 0 && *own & used[1] & ~used[0]))
          return std::nullopt;
        term.sides[side].guards.push_back(guard);
        guardUses[side] |= *own;
      }
    if (!sortDimensions() || !findLoads() ||
        !llvm::all_of(found.loops, [&](scf::ForOp loop) {
          return isInvariant(countOf(loop), nest);
        }))
      return std::nullopt;
    return std::move(found);
  }

private:
  /// A bit for each that a value depends on. Empty if it needs a running value.
  std::optional<unsigned> dimensionsOf(Value value) const {
    unsigned bits = 0;
    for (const Value part : backwardSlice(value, nest)) {
      if (Operation *op = part.getDefiningOp()) {
        if (holds<scf::ForOp, scf::WhileOp, AllocaOp>(op) || hasEffect(op))
          return std::nullopt;
        continue;
      }
      const auto argument = cast<BlockArgument>(part);
      if (argument.getOwner()->getParentOp() == nest)
        bits |= 1U << argument.getArgNumber();
      else if (argument.getArgNumber() > 0)
        return std::nullopt;
    }
    return bits;
  }

  /// Whether it is a product of something that changes along x and something
  /// that changes without it.
  bool isMixed(Value value) const {
    Operation *op = value.getDefiningOp();
    if (!isa_and_nonnull<arith::MulFOp, arith::MulIOp>(op) ||
        !(dimensionsOf(value).value_or(0) >> order[0] & 1))
      return false;
    return llvm::any_of(op->getOperands(), [&](Value factor) {
      const unsigned own = dimensionsOf(factor).value_or(0);
      return (own && !(own >> order[0] & 1)) || isMixed(factor);
    });
  }

  bool addFactor(Value value, SumOfProducts::Term &term) {
    const std::optional<unsigned> own = dimensionsOf(value);
    if (!own)
      return false;
    if (isMixed(value))
      return llvm::all_of(
          value.getDefiningOp()->getOperands(),
          [&](Value factor) { return addFactor(factor, term); });
    const unsigned side = *own >> order[0] & 1 ? 0 : 1;
    term.sides[side].factors.push_back(value);
    used[side] |= *own;
    return true;
  }

  bool sortDimensions() {
    for (const int dimension : order) {
      auto uses = [&](unsigned side) {
        return (used[side] | guardUses[side]) >> dimension & 1;
      };
      (uses(0) == uses(1) ? found.batch : found.dimensions[uses(1)])
          .push_back(dimension);
    }
    return llvm::is_contained(found.dimensions[0], order[0]) &&
           !found.dimensions[1].empty();
  }

  /// A guarded load must be one whose extent a kernel can be told.
  bool findLoads() {
    const unsigned step =
        analysis.linearizer.counterNumber(found.loops.back().getInductionVar())
            .value_or(0);
    for (const unsigned side : {0, 1}) {
      SmallVector<Value> needed;
      for (const SumOfProducts::Term &term : found.terms) {
        needed.append(term.sides[side].factors);
        for (const Literal guard : term.sides[side].guards)
          needed.push_back(guard.condition);
      }
      const ValueSet slice = backwardSlice(needed, nest);
      for (const Access &access : analysis.accesses) {
        auto load = dyn_cast<LoadOp>(access.op);
        if (!load || !slice.contains(load))
          continue;
        if (!access.guards.empty() && access.buffer.getDefiningOp<RowOp>())
          return false;
        if (!access.guards.empty() && !llvm::is_contained(found.guarded, load))
          found.guarded.push_back(load);
        if (!access.hasUnitStride(step) || access.linear->mayWrap)
          continue;
        found.runsAlongLoop[side] |=
            !access.hasUnitStride(found.dimensions[side][0]);
        if (!access.buffer.getDefiningOp<RowOp>())
          found.contiguous.push_back(load);
      }
    }
    return true;
  }

  const AccessAnalysis &analysis;
  NestOp nest;
  ArrayRef<int> order;
  SumOfProducts found;
  /// The dimensions that each side's factors, and its guards, depend on.
  std::array<unsigned, 2> used{}, guardUses{};
};

bool isWithin(Value integer, std::int64_t least, std::int64_t greatest) {
  const ConstantIntRanges range = rangeOf(integer);
  return range.smin().getSExtValue() >= least &&
         range.smax().getSExtValue() <= greatest;
}

/// Whether a format holds every value exactly.
bool fits(Value value, Format format) {
  if (const std::optional<Choice> choice = asChoice(value))
    return fits(choice->onTrue, format) && fits(choice->onFalse, format);
  if (isZero(value))
    return true;
  if (format <= Format::U8)
    return format == Format::S8 ? isWithin(value, -128, 127)
                                : isWithin(value, 0, 255);
  Operation *op = value.getDefiningOp();
  const std::int64_t most = format == Format::F16 ? 2048 : 256;
  if (isa_and_nonnull<arith::SIToFPOp>(op))
    return isWithin(op->getOperand(0), -most, most);
  if (isa_and_nonnull<arith::UIToFPOp>(op))
    return rangeOf(op->getOperand(0)).umax().ule(most);
  if (format == Format::F16)
    return isa_and_nonnull<arith::ExtFOp>(op);
  if (!isa_and_nonnull<arith::BitcastOp>(op))
    return false;
  if (auto mask = op->getOperand(0).getDefiningOp<arith::AndIOp>())
    return (constantOf(mask.getRhs()).value_or(1) & 0xffff) == 0;
  auto shift = op->getOperand(0).getDefiningOp<arith::ShLIOp>();
  return shift && constantOf(shift.getRhs()) == 16;
}

} // namespace

bool SumOfProducts::isMasked() const {
  return llvm::any_of(terms, [](const Term &term) {
    return !term.sides[0].guards.empty() || !term.sides[1].guards.empty();
  });
}

std::optional<std::array<Format, 2>> SumOfProducts::findFormats() const {
  if (type().isF64())
    return std::array{Format::F64, Format::F64};
  auto suits = [&](unsigned side, Format format) {
    return llvm::all_of(terms, [&](const Term &term) {
      const ArrayRef<Value> factors = term.sides[side].factors;
      return !term.isNegated && factors.size() == 1 && fits(factors[0], format);
    });
  };
  if (type().isInteger()) {
    for (const Format first : {Format::S8, Format::U8})
      for (const Format second : {Format::S8, Format::U8})
        if (suits(0, first) && suits(1, second))
          return std::array{first, second};
    return std::nullopt;
  }
  for (const Format format : {Format::F16, Format::BF16})
    if (suits(0, format) && suits(1, format))
      return std::array{format, format};
  return std::nullopt;
}

std::optional<SumOfProducts> findSumOfProducts(const AccessAnalysis &analysis,
                                               ArrayRef<int> order) {
  const std::optional<ReductionLoops> loops = findReductionLoops(analysis);
  auto function = analysis.scope->getParentOfType<func::FuncOp>();
  if (!loops || order.size() < 2 || order.size() > 16 ||
      loops->outer().getNumResults() != 1 ||
      function->hasAttr(unfusedAttrName) || function->hasAttr(steeredAttrName))
    return std::nullopt;
  const Type type = loops->outer().getResult(0).getType();
  if (!type.isF32() && !type.isF64() && !type.isInteger(32))
    return std::nullopt;
  return Matcher(analysis, order).run(loops->outer());
}

} // namespace tornado
