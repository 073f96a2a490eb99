// Gives a loop a trip count and a counter from zero, and derives every variable
// that steps by a fixed amount from that counter.
//
//   for (i = a; i < b; i += s) f(i)   ==>   for k in 0..count: f(a + k * s)
//
// The header still runs once more than the body, with k equal to the count, so
// the same expressions give the variables' values after the loop.

#include "Steps.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/Utils/Local.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tornado::extract {
namespace {

class LoopCounter {
public:
  explicit LoopCounter(const Loop &loop)
      : loop(loop), header(loop.getHeader()),
        builder(loop.getLoopPreheader()->getTerminator()),
        layout(header->getDataLayout()) {
    builder.SetCurrentDebugLocation(header->getTerminator()->getDebugLoc());
    for (PHINode &phi : header->phis()) {
      Type *type = phi.getType();
      if (!type->isPointerTy() &&
          !(type->isIntegerTy() && bitsOf(&phi) > 1 && bitsOf(&phi) <= 64))
        continue;
      Induction induction;
      induction.step = stepTo(phi.getIncomingValueForBlock(loop.getLoopLatch()),
                              phi, induction.noSignedWrap);
      if (induction.step) {
        induction.step = wide(narrowed(induction.step, &phi));
        inductions[&phi] = induction;
      }
    }
  }

  bool involvesInduction(Value *condition) const {
    auto *test = dyn_cast<Instruction>(condition);
    if (!test || !loop.contains(test) || isa<LoadInst>(test))
      return false;
    if (auto *phi = dyn_cast<PHINode>(test))
      return inductions.contains(phi);
    return any_of(test->operands(),
                  [&](Value *operand) { return involvesInduction(operand); });
  }

  /// Computes the count before the loop, unless the test has another shape.
  bool findCount(const Loops &loops) {
    auto *branch = cast<BranchInst>(header->getTerminator());
    const bool onTrue = loop.contains(branch->getSuccessor(0));
    count = countOf(branch->getCondition(), onTrue);
    if (!count)
      return false;
    if (!valid)
      return true;
    Value *goesOn = evaluate(branch->getCondition(), count);
    valid = builder.CreateLogicalAnd(valid, onTrue ? builder.CreateNot(goesOn)
                                                   : goesOn);
    if (match(valid, m_One()))
      return true;
    if (match(valid, m_Zero()) || !hoistToHost(valid, loops))
      return false;
    IRBuilder<> host(loops.prologueEnd());
    createMarker(host, Marker::Require, host.getVoidTy(), {valid},
                 "a counter steps away from its bound, or wraps around");
    return true;
  }

  void rewrite() {
    if (loop.isOutermost() && header->getParent()->hasFnAttribute(searchAttr))
      count = builder.CreateBinaryIntrinsic(Intrinsic::umin, count,
                                            ask(builder, Question::Limit));
    IRBuilder<> top(header, header->getFirstInsertionPt());
    top.SetCurrentDebugLocation(builder.getCurrentDebugLocation());
    replaceInductions(
        *createMarker(top, Marker::Counter, top.getInt64Ty(), {count}));
    auto *branch = cast<BranchInst>(header->getTerminator());
    if (!loop.contains(branch->getSuccessor(0)))
      branch->swapSuccessors();
    IRBuilder<> bottom(branch);
    branch->setCondition(
        createMarker(bottom, Marker::More, bottom.getInt1Ty(), {}));
  }

  bool replaceInductions(CallInst &counter) {
    counter.moveBefore(header->getFirstInsertionPt());
    IRBuilder<> top(counter.getNextNode());
    top.SetCurrentDebugLocation(counter.getDebugLoc());
    for (PHINode *phi : make_first_range(inductions)) {
      Value *last = valueAt(builder, phi, counter.getArgOperand(0));
      phi->replaceUsesWithIf(last, [&](Use &use) {
        return !loop.contains(cast<Instruction>(use.getUser()));
      });
      Value *current = valueAt(top, phi, &counter);
      current->takeName(phi);
      phi->replaceAllUsesWith(current);
      phi->eraseFromParent();
    }
    return !inductions.empty();
  }

private:
  struct Induction {
    /// An i64, computed before the loop.
    Value *step = nullptr;
    bool noSignedWrap = true;
  };

  unsigned bitsOf(const Value *value) const {
    return layout.getTypeSizeInBits(value->getType());
  }

  Value *wide(Value *value, bool isSigned = true) {
    if (value->getType()->isPointerTy())
      return builder.CreatePtrToInt(value, builder.getInt64Ty());
    return builder.CreateIntCast(value, builder.getInt64Ty(), isSigned);
  }

  Value *narrowed(Value *value, const Value *like) {
    return builder.CreateTrunc(value, builder.getIntNTy(bitsOf(like)));
  }

  /// `value - phi`, modulo the phi's range, if that is invariant.
  Value *stepTo(Value *value, PHINode &phi, bool &noSignedWrap) {
    if (value == &phi)
      return builder.getInt64(0);
    auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || !loop.contains(instruction) ||
        !value->getType()->isIntOrPtrTy() || bitsOf(value) < bitsOf(&phi) ||
        bitsOf(value) > 64)
      return nullptr;
    Value *rest = nullptr, *amount = nullptr;
    if (isa<TruncInst, SExtInst, ZExtInst>(value) ||
        markerOf(value) == Marker::Narrow) {
      noSignedWrap = false;
      return stepTo(instruction->getOperand(0), phi, noSignedWrap);
    }
    if (auto *offset = dyn_cast<GetElementPtrInst>(value)) {
      if (!all_of(offset->indices(),
                  [&](Value *i) { return loop.isLoopInvariant(i); }))
        return nullptr;
      rest = offset->getPointerOperand();
      amount = emitGEPOffset(&builder, layout, offset, /*NoAssumptions=*/true);
    } else if (match(value, m_AddLike(m_Value(rest), m_Value(amount))) ||
               match(value, m_Sub(m_Value(rest), m_Value(amount)))) {
      const bool subtracts = instruction->getOpcode() == Instruction::Sub;
      if (!subtracts && loop.isLoopInvariant(rest))
        std::swap(rest, amount);
      if (!loop.isLoopInvariant(amount))
        return nullptr;
      noSignedWrap &= isa<OverflowingBinaryOperator>(value) &&
                      instruction->hasNoSignedWrap();
      amount = subtracts ? builder.CreateNeg(wide(amount)) : wide(amount);
    } else {
      return nullptr;
    }
    Value *earlier = stepTo(rest, phi, noSignedWrap);
    return earlier ? builder.CreateAdd(earlier, amount) : nullptr;
  }

  Value *valueAt(IRBuilder<> &where, PHINode *phi, Value *iteration) {
    const Induction &induction = inductions[phi];
    Value *start = phi->getIncomingValueForBlock(loop.getLoopPreheader());
    if (match(iteration, m_Zero()))
      return start;
    // A loop long enough to overflow these would not finish.
    const bool exact = bitsOf(phi) < 64 && &where != &builder;
    Value *distance =
        where.CreateMul(iteration, induction.step, "", false, exact);
    if (phi->getType()->isPointerTy())
      return where.CreatePtrAdd(start, distance);
    Value *value = where.CreateAdd(where.CreateSExt(start, where.getInt64Ty()),
                                   distance, "", false, exact);
    if (bitsOf(phi) == 64 || isa<Constant>(value))
      return where.CreateTrunc(value, phi->getType());
    return createMarker(where, Marker::Narrow, phi->getType(),
                        {value, where.getInt1(induction.noSignedWrap)});
  }

  /// Computes, before the loop, what part of its test is in some iteration.
  Value *evaluate(Value *value, Value *iteration) {
    if (loop.isLoopInvariant(value))
      return value;
    if (auto *phi = dyn_cast<PHINode>(value))
      return valueAt(builder, phi, iteration);
    Instruction *copy = cast<Instruction>(value)->clone();
    copy->dropPoisonGeneratingFlags();
    for (Use &operand : copy->operands())
      operand = evaluate(operand, iteration);
    if (Value *folded = ConstantFoldInstruction(builder.Insert(copy), layout))
      return folded;
    return copy;
  }

  /// How much a side of the test grows per iteration. Clears `exact` if it may
  /// wrap around in a program without undefined behaviour.
  Value *slopeOf(Value *value, bool &exact) {
    if (loop.isLoopInvariant(value))
      return builder.getInt64(0);
    if (!value->getType()->isIntOrPtrTy() || bitsOf(value) > 64)
      return nullptr;
    auto *instruction = cast<Instruction>(value);
    if (auto *phi = dyn_cast<PHINode>(value)) {
      const Induction induction = inductions.lookup(phi);
      exact &= induction.noSignedWrap || bitsOf(phi) == 64;
      if (!induction.noSignedWrap)
        wrapBits = std::min(wrapBits, bitsOf(phi));
      return induction.step;
    }
    // A negative value jumps when it is extended with zeros.
    exact &= !isa<ZExtInst>(value) || instruction->hasNonNeg();
    if (isa<SExtInst, ZExtInst, PtrToIntInst>(value))
      return slopeOf(instruction->getOperand(0), exact);
    if (auto *offset = dyn_cast<GetElementPtrInst>(value))
      return all_of(offset->indices(),
                    [&](Value *i) { return loop.isLoopInvariant(i); })
                 ? slopeOf(offset->getPointerOperand(), exact)
                 : nullptr;
    if (!isa<OverflowingBinaryOperator>(value) || isa<TruncInst>(value))
      return nullptr;
    exact &= instruction->hasNoSignedWrap() || bitsOf(value) == 64;
    Value *left = instruction->getOperand(0),
          *right = instruction->getOperand(1);
    Value *a = slopeOf(left, exact), *b = slopeOf(right, exact);
    if (!a || !b)
      return nullptr;
    const auto opcode = cast<BinaryOperator>(value)->getOpcode();
    if (opcode == Instruction::Add || opcode == Instruction::Sub)
      return builder.CreateBinOp(opcode, a, b);
    if (loop.isLoopInvariant(right))
      return builder.CreateBinOp(opcode, a, wide(right));
    return opcode == Instruction::Mul && loop.isLoopInvariant(left)
               ? builder.CreateMul(wide(left), b)
               : nullptr;
  }

  /// The number of iterations for which `condition` equals `expected`.
  Value *countOf(Value *condition, bool expected) {
    Value *a = nullptr, *b = nullptr;
    if (loop.isLoopInvariant(condition))
      return builder.CreateSExt(expected ? condition
                                         : builder.CreateNot(condition),
                                builder.getInt64Ty());
    if (match(condition, m_Not(m_Value(a))))
      return countOf(a, !expected);
    if (expected ? match(condition, m_LogicalAnd(m_Value(a), m_Value(b)))
                 : match(condition, m_LogicalOr(m_Value(a), m_Value(b)))) {
      hasOtherExit = true;
      Value *first = countOf(a, expected), *second = countOf(b, expected);
      return first && second
                 ? builder.CreateBinaryIntrinsic(Intrinsic::umin, first, second)
                 : nullptr;
    }
    auto *test = dyn_cast<ICmpInst>(condition);
    if (!test)
      return nullptr;
    CmpInst::Predicate predicate =
        expected ? test->getPredicate() : test->getInversePredicate();
    a = test->getOperand(0), b = test->getOperand(1);
    if (predicate == CmpInst::ICMP_EQ)
      return nullptr;
    // From here on, `a` rises towards `b`.
    if (ICmpInst::isGT(predicate) || ICmpInst::isGE(predicate)) {
      std::swap(a, b);
      predicate = CmpInst::getSwappedPredicate(predicate);
    }
    bool exact = true;
    wrapBits = bitsOf(a);
    Value *slopeA = slopeOf(a, exact), *slopeB = slopeOf(b, exact);
    if (!slopeA || !slopeB)
      return nullptr;
    Value *closing = builder.CreateSub(slopeA, slopeB);
    Value *low = evaluate(a, builder.getInt64(0));
    Value *high = evaluate(b, builder.getInt64(0));
    const bool isBare = (isa<PHINode>(a) && loop.isLoopInvariant(b)) ||
                        (isa<PHINode>(b) && loop.isLoopInvariant(a));
    if (predicate == CmpInst::ICMP_NE)
      return countToEquality(low, high, closing, exact, isBare);

    // A bound that runs from the counter might wrap around before they meet.
    if (!exact && !loop.isLoopInvariant(a) && !loop.isLoopInvariant(b))
      assume(builder.CreateAnd(
          builder.CreateIsNotNeg(slopeA),
          builder.CreateICmpSLE(slopeB, builder.getInt64(0))));
    Value *enters = builder.CreateICmp(predicate, low, high);
    const bool isSigned = CmpInst::isSigned(predicate);
    const bool isStrict = CmpInst::isStrictPredicate(predicate);
    Value *gap = builder.CreateSub(wide(high, isSigned), wide(low, isSigned));
    if (isStrict)
      gap = builder.CreateSub(gap, builder.getInt64(1));
    Value *neverFails = builder.getFalse();
    if (!isSigned && loop.isLoopInvariant(b) &&
        !match(closing, m_StrictlyPositive()) &&
        (isa<Constant>(closing) || a->getType()->isIntegerTy())) {
      // for (unsigned i = n - 1; i < n; --i) ends by wrapping below zero.
      Value *falls = builder.CreateIsNeg(closing);
      neverFails = builder.CreateIsNull(closing);
      if (!exact || isa<Constant>(closing) || loop.isOutermost())
        assume(builder.CreateNot(builder.CreateAnd(neverFails, enters)));
      gap = builder.CreateSelect(falls, wide(low, false), gap);
      closing = builder.CreateSelect(
          falls, builder.CreateNeg(closing),
          builder.CreateSelect(neverFails, builder.getInt64(1), closing));
    } else if (!match(closing, m_StrictlyPositive())) {
      Value *approaches = builder.CreateICmpSGT(closing, builder.getInt64(0));
      neverFails = builder.CreateNot(approaches);
      if (!exact ||
          (!hasOtherExit && (isa<Constant>(closing) || loop.isOutermost())))
        assume(builder.CreateOr(approaches, builder.CreateNot(enters)));
      closing = builder.CreateSelect(approaches, closing, builder.getInt64(1));
    } else if (!(isBare && isStrict && match(closing, m_One())) &&
               (!exact || (!isSigned && loop.isOutermost()))) {
      assume(builder.getTrue());
    }
    Value *steps = builder.CreateAdd(builder.CreateUDiv(gap, closing),
                                     builder.getInt64(1));
    if (hasOtherExit)
      steps = builder.CreateSelect(neverFails, builder.getInt64(-1), steps);
    return builder.CreateSelect(enters, steps, builder.getInt64(0));
  }

  Value *countToEquality(Value *low, Value *high, Value *closing, bool exact,
                         bool isBare) {
    const bool isUnit = match(closing, m_One()) || match(closing, m_AllOnes());
    // Where another test may end the loop, the two sides need not ever meet.
    if (!(isUnit && isBare) && (!exact || loop.isOutermost() || hasOtherExit))
      assume(builder.getTrue());
    Value *falls = builder.CreateICmpSLT(closing, builder.getInt64(0));
    Value *gap = builder.CreateSub(wide(high), wide(low));
    // Within one period of the counter, the first match is the only one.
    gap = wide(builder.CreateTrunc(
                   builder.CreateSelect(falls, builder.CreateNeg(gap), gap),
                   builder.getIntNTy(wrapBits)),
               false);
    Value *size =
        builder.CreateSelect(falls, builder.CreateNeg(closing), closing);
    return builder.CreateUDiv(gap,
                              builder.CreateSelect(builder.CreateIsNull(size),
                                                   builder.getInt64(1), size));
  }

  /// The count is right if this holds and the test fails at the count.
  void assume(Value *condition) {
    valid = valid ? builder.CreateLogicalAnd(valid, condition) : condition;
  }

  /// All of a value's computation is new, pure, or already on the host.
  static bool hoistToHost(Value *value, const Loops &loops) {
    if (loops.isInvariant(value))
      return true;
    auto *instruction = cast<Instruction>(value);
    if (isa<PHINode, AllocaInst>(value) ||
        instruction->mayReadOrWriteMemory() ||
        !all_of(instruction->operands(),
                [&](Value *operand) { return hoistToHost(operand, loops); }))
      return false;
    instruction->moveBefore(loops.prologueEnd()->getIterator());
    return true;
  }

  const Loop &loop;
  BasicBlock *header;
  IRBuilder<> builder;
  const DataLayout &layout;
  MapVector<PHINode *, Induction> inductions;
  /// The width at which the test that is being read can wrap around.
  unsigned wrapBits = 64;
  /// The test that is being read is one of several that must all hold.
  bool hasOtherExit = false;
  Value *count = nullptr;
  /// Null when the count needs no check.
  Value *valid = nullptr;
};

} // namespace

bool countLoops(Loops &loops) {
  bool changed = false;
  for (Loop *loop : loops.outer->getLoopsInPreorder()) {
    BasicBlock *header = loop->getHeader();
    if (!loop->isLoopSimplifyForm() || loop->getExitingBlock() != header ||
        loop->getLoopLatch() == header ||
        !isa<BranchInst>(header->getTerminator()))
      continue;
    LoopCounter counter(*loop);
    if (CallInst *known = findMarker(*header, Marker::Counter)) {
      changed |= counter.replaceInductions(*known);
    } else if (counter.findCount(loops)) {
      counter.rewrite();
      changed = true;
    }
  }
  return changed;
}

bool testsInduction(const Loop &loop) {
  if (!loop.isLoopSimplifyForm())
    return false;
  const LoopCounter counter(loop);
  SmallVector<BasicBlock *> exiting;
  loop.getExitingBlocks(exiting);
  return any_of(exiting, [&](BasicBlock *block) {
    auto *branch = dyn_cast<BranchInst>(block->getTerminator());
    return branch && counter.involvesInduction(branch->getCondition());
  });
}

} // namespace tornado::extract
