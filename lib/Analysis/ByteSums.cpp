#include "tornado/Analysis/ByteSums.h"

using namespace mlir;

namespace tornado {

static constexpr std::int64_t mostSteps = 128, longestRun = 32;

static std::optional<ByteSums::Factor> asByte(Value value) {
  const ConstantIntRanges range = rangeOf(value);
  if (range.umax().isIntN(8))
    return ByteSums::Factor{.byte = value};
  if (range.smin().isSignedIntN(8) && range.smax().isSignedIntN(8))
    return ByteSums::Factor{.byte = value, .hasSign = true};
  return std::nullopt;
}

static std::optional<ByteSums::Factor> asFactor(Value value, scf::ForOp loop) {
  if (Operation *op = value.getDefiningOp();
      isa_and_nonnull<arith::AddIOp, arith::SubIOp>(op) &&
      isInvariant(op->getOperand(1), loop))
    if (std::optional<ByteSums::Factor> factor = asByte(op->getOperand(0))) {
      factor->offset = op->getOperand(1);
      factor->subtracts = isa<arith::SubIOp>(op);
      return factor;
    }
  return asByte(value);
}

static std::optional<std::array<ByteSums::Factor, 2>>
termOf(scf::ForOp loop, unsigned position) {
  const Value carried = loop.getRegionIterArg(position);
  auto sum = loop.getYieldedValues()[position].getDefiningOp<arith::AddIOp>();
  if (!sum || !sum.getType().isInteger(32) || !sum->hasOneUse() ||
      !carried.hasOneUse() || *carried.user_begin() != sum)
    return std::nullopt;
  const Value term = sum.getLhs() == carried ? sum.getRhs() : sum.getLhs();
  auto product = term.getDefiningOp<arith::MulIOp>();
  const auto left = asFactor(product ? product.getLhs() : term, loop),
             right = product ? asFactor(product.getRhs(), loop)
                             : ByteSums::Factor{};
  if (!left || !right)
    return std::nullopt;
  return std::array{*left, *right};
}

static std::optional<ByteSums> match(scf::ForOp loop, scf::ForOp outer) {
  const std::int64_t count =
      countOf(loop) ? constantOf(countOf(loop)).value_or(0) : 0;
  if (count <= 0 || count % 4 || count > mostSteps ||
      llvm::any_of(
          *loop.getBody(),
          [](Operation &op) { return holds<scf::ForOp, scf::WhileOp>(&op); }) ||
      llvm::any_of(outer.getRegionIterArgs(), [&](Value carried) {
        return ForwardSlice(carried, outer).operations.contains(loop);
      }))
    return std::nullopt;
  ByteSums sums{loop};
  for (const unsigned position : llvm::seq(loop.getNumResults())) {
    const auto term = termOf(loop, position);
    if (!term)
      return std::nullopt;
    sums.terms.push_back(*term);
  }
  const std::optional<SharedLoop> shared = findSharedLoop(loop);
  if (!shared)
    return std::nullopt;
  sums.run = findRun(*shared, std::min(count & -count, longestRun), outer);
  if (sums.run.lanes < 4 || llvm::none_of(
                                sums.run.contiguous,
                                [](const Run::Contiguous &one) {
                                  return elementOf(one.access).isInteger(8) &&
                                         one.piece > 1;
                                }))
    return std::nullopt;
  return sums;
}

SmallVector<ByteSums, 0> findByteSums(scf::ForOp outer) {
  SmallVector<ByteSums, 0> found;
  if (!hasEffect(outer) && !holds<AllocaOp>(outer))
    for (const scf::ForOp loop : outer.getOps<scf::ForOp>())
      if (std::optional<ByteSums> sums = match(loop, outer))
        found.push_back(std::move(*sums));
  return found;
}

SmallVector<Operation *> findSummedBytes(scf::ForOp outer) {
  SmallVector<Operation *> loads;
  for (const ByteSums &sums : findByteSums(outer))
    for (const Run::Contiguous &one : sums.run.contiguous)
      loads.push_back(one.access);
  return loads;
}

} // namespace tornado
