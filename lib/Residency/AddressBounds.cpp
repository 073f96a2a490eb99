#include "AddressBounds.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"

using namespace llvm;

namespace tornado::residency {
namespace {

/// With a longer stride, a loop's whole range is mostly bytes that it skips.
constexpr std::int64_t maxStride = 511, maxNarrowStride = 1024;

constexpr std::uint64_t maxTable = 4096;

/// No loop that finishes is longer, and its range cannot wrap around.
constexpr std::uint64_t maxIterations = std::uint64_t{1} << 48;

/// The last iteration's number, or more.
const SCEV *lastIteration(ScalarEvolution &scalars, Loop *loop, Type *type) {
  for (BasicBlock *exiting : {loop->getLoopLatch(), loop->getHeader()}) {
    const SCEV *count = exiting && loop->isLoopExiting(exiting)
                            ? scalars.getExitCount(loop, exiting)
                            : scalars.getCouldNotCompute();
    if (isa<SCEVCouldNotCompute>(count) ||
        scalars.getTypeSizeInBits(count->getType()) > 64)
      continue;
    count = scalars.getNoopOrZeroExtend(count, type);
    const SCEV *most = scalars.getConstant(type, maxIterations),
               *one = scalars.getOne(type);
    if (!loop->getExitingBlock() || !scalars.loopHasNoAbnormalExits(loop))
      return scalars.getUMinExpr(count, most);
    // With no other way out, such a count has wrapped around, and a test before
    // the loop skips it. A check may be placed before that test.
    return scalars.getMulExpr(
        count,
        scalars.getMinusSCEV(
            one, scalars.getUMinExpr(scalars.getUDivExpr(count, most), one)));
  }
  return nullptr;
}

/// For `base + size * (long)index`, where LLVM no longer knows that a narrow
/// linear index does not wrap. If it does, the bounds cover its whole type.
AddressBounds boundsOfNarrowIndex(ScalarEvolution &scalars, const SCEV *address,
                                  Loop *loop) {
  const auto *sum = dyn_cast<SCEVAddExpr>(address);
  auto varies = [&](const SCEV *part) {
    return !scalars.isLoopInvariant(part, loop);
  };
  if (!sum || count_if(sum->operands(), varies) != 1)
    return {};
  const SCEV *term = *find_if(sum->operands(), varies);
  if (term->getType()->isPointerTy())
    return {};
  const SCEV *size = scalars.getOne(term->getType()), *wide = term;
  if (const auto *product = dyn_cast<SCEVMulExpr>(term);
      product && product->getNumOperands() == 2) {
    size = product->getOperand(0);
    wide = product->getOperand(1);
  }
  const auto *index =
      isa<SCEVSignExtendExpr, SCEVZeroExtendExpr>(wide)
          ? dyn_cast<SCEVAddRecExpr>(cast<SCEVCastExpr>(wide)->getOperand())
          : nullptr;
  const auto *step =
      index && index->getLoop() == loop
          ? dyn_cast<SCEVConstant>(index->getStepRecurrence(scalars))
          : nullptr;
  const SCEV *last =
      step ? lastIteration(scalars, loop, term->getType()) : nullptr;
  if (!last || !index->getType()->isIntegerTy(32) || !isa<SCEVConstant>(size) ||
      !scalars.isKnownPositive(size) ||
      cast<SCEVConstant>(size)->getAPInt().ugt(
          maxNarrowStride /
          std::max<std::uint64_t>(step->getAPInt().abs().getZExtValue(), 1)))
    return {};

  auto constant = [&](std::int64_t value) {
    return scalars.getConstant(term->getType(), value, /*isSigned=*/true);
  };
  const bool isSigned = isa<SCEVSignExtendExpr>(wide);
  const SCEV *low =
      isSigned ? scalars.getSignExtendExpr(index->getStart(), term->getType())
               : scalars.getZeroExtendExpr(index->getStart(), term->getType());
  const SCEV *high = scalars.getAddExpr(
      low, scalars.getMulExpr(constant(step->getAPInt().getSExtValue()), last));
  const SCEV *excess = scalars.getMinusSCEV(
      high, constant(isSigned ? INT32_MAX : std::int64_t{UINT32_MAX}));
  if (step->getAPInt().isNegative()) {
    std::swap(low, high);
    excess = scalars.getMinusSCEV(constant(isSigned ? INT32_MIN : 0), low);
  }
  const SCEV *margin = scalars.getMulExpr(
      constant(std::int64_t{1} << 32),
      scalars.getSMinExpr(scalars.getSMaxExpr(excess, constant(0)),
                          constant(1)));
  const SCEV *base = scalars.getMinusSCEV(address, term);
  return {
      scalars.getAddExpr(
          base, scalars.getMulExpr(size, scalars.getMinusSCEV(low, margin))),
      scalars.getAddExpr(
          base, scalars.getMulExpr(size, scalars.getAddExpr(high, margin)))};
}

} // namespace

Steps stepsOf(ScalarEvolution &scalars, const SCEV *address, Loop *loop) {
  const auto *linear = dyn_cast<SCEVAddRecExpr>(address);
  if (!linear || linear->getLoop() != loop || !linear->isAffine())
    return {};
  const SCEV *stride = linear->getStepRecurrence(scalars);
  const SCEV *last = lastIteration(scalars, loop, stride->getType());
  return last ? Steps{linear->getStart(), stride, last} : Steps{};
}

AddressBounds boundsOf(ScalarEvolution &scalars, const SCEV *address,
                       Loop *loop, bool isRow) {
  if (scalars.isLoopInvariant(address, loop))
    return {address, address};
  if (const auto [first, step, last] = stepsOf(scalars, address, loop); first) {
    const auto *stride = dyn_cast<SCEVConstant>(step);
    const SCEV *zero = scalars.getZero(step->getType());
    if (isRow || (stride && stride->getAPInt().abs().ule(maxStride)))
      return {
          scalars.getAddExpr(
              first, scalars.getMulExpr(scalars.getSMinExpr(step, zero), last)),
          scalars.getAddExpr(
              first,
              scalars.getMulExpr(scalars.getSMaxExpr(step, zero), last))};
  }
  if (const auto bounds = boundsOfNarrowIndex(scalars, address, loop);
      bounds.first)
    return bounds;
  // A small table, such as a histogram.
  const SCEV *base = scalars.getPointerBase(address);
  const ConstantRange offsets =
      scalars.getSignedRange(scalars.removePointerBase(address));
  if (!scalars.isLoopInvariant(base, loop) ||
      offsets.isSizeLargerThan(maxTable) || offsets.isSignWrappedSet())
    return {};
  return {
      scalars.getAddExpr(base, scalars.getConstant(offsets.getSignedMin())),
      scalars.getAddExpr(base, scalars.getConstant(offsets.getSignedMax()))};
}

} // namespace tornado::residency
