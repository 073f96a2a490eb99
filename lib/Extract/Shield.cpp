// Hides from LLVM what goes into a value that an annotated loop carries. Given
// the operand's range or its own structure, LLVM would widen, fuse and reorder
// a reduction until it no longer looks like one.
//
//   best = x % 19 > best ? x % 19 : best
//     ==>   y = opaque(x % 19); best = y > best ? y : best

#include "Steps.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;

namespace tornado::extract {
namespace {

/// What depends on the carried values, through data or through a branch.
SetVector<Instruction *> sliceOf(const Loop &loop, const Loops &loops) {
  SetVector<Instruction *> slice;
  for (PHINode &carried : loop.getHeader()->phis())
    slice.insert(&carried);
  for (std::size_t next = 0; next < slice.size(); ++next) {
    Instruction *instruction = slice[next];
    for (User *user : instruction->users())
      if (loop.contains(cast<Instruction>(user)))
        slice.insert(cast<Instruction>(user));
    if (instruction->isTerminator())
      for (const DomTreeNode *child :
           *loops.dominators[instruction->getParent()])
        if (loop.contains(child->getBlock()))
          for (PHINode &merge : child->getBlock()->phis())
            slice.insert(&merge);
  }
  return slice;
}

bool isExtension(const Value *value) {
  return isa<SExtInst, ZExtInst, FPExtInst>(value);
}

unsigned bitsOf(const Value *value) {
  return value->getType()->getPrimitiveSizeInBits();
}

bool isFlag(const Value *value) {
  return isa<ZExtInst>(value) &&
         bitsOf(cast<CastInst>(value)->getOperand(0)) == 1;
}

bool isCoverable(const Value *value) {
  return (value->getType()->isIntegerTy() ||
          value->getType()->isFloatingPointTy()) &&
         bitsOf(value) <= 64;
}

/// The narrowest that the user's operands in the slice were before promotion.
unsigned carriedBitsOf(Instruction &user,
                       const SetVector<Instruction *> &slice) {
  unsigned bits = 64;
  for (Value *operand : user.operands()) {
    if (isa<PHINode, SelectInst>(user) ||
        !slice.contains(dyn_cast<Instruction>(operand)))
      continue;
    while (isExtension(operand))
      operand = cast<CastInst>(operand)->getOperand(0);
    bits = std::min(bits, bitsOf(operand));
  }
  return bits;
}

/// LLVM may have widened an extremum before its variable was seen to be
/// carried.
///
///   trunc(min(x, zext(s)))   ==>   min(trunc(x), s), if x fits
void narrowExtremum(TruncInst &result) {
  auto *wide = dyn_cast<MinMaxIntrinsic>(result.getOperand(0));
  for (unsigned side = 0; wide && side < 2; ++side) {
    auto *promotion = dyn_cast<CastInst>(wide->getArgOperand(side));
    if (!promotion || promotion->getSrcTy() != result.getType())
      continue;
    Value *other = wide->getArgOperand(1 - side);
    const DataLayout &layout = result.getDataLayout();
    const bool isSigned = isa<SExtInst>(promotion);
    const unsigned bits =
        isSigned ? ComputeMaxSignificantBits(other, layout)
                 : computeKnownBits(other, layout).countMaxActiveBits();
    if (bits > bitsOf(&result) || (isSigned && !wide->isSigned()))
      continue;
    IRBuilder<> builder(&result);
    const Intrinsic::ID forUnsigned =
        wide->isMin() ? Intrinsic::umin : Intrinsic::umax;
    result.replaceAllUsesWith(builder.CreateBinaryIntrinsic(
        isSigned ? wide->getIntrinsicID() : forUnsigned,
        promotion->getOperand(0),
        builder.CreateTrunc(other, result.getType())));
    return;
  }
}

class Shield {
public:
  explicit Shield(const Loops &loops) : loops(loops) {}

  /// LLVM would carry a narrow value in the width to which it is promoted.
  void keepWidth(PHINode &carried, const Loop *loop) {
    if (carried.hasOneUse() && isa<SExtInst, ZExtInst>(carried.user_back())) {
      User *promotion = carried.user_back();
      promotion->setOperand(0, cover(&carried, loop));
    }
    // Or in that of the struct from which it starts.
    for (Use &incoming : carried.incoming_values())
      if (auto *member = dyn_cast<TruncInst>(incoming);
          member && !loop->contains(member)) {
        IRBuilder<> builder(member->getNextNode());
        incoming =
            createMarker(builder, Marker::Opaque, member->getType(), {member});
      }
  }

  void protect(const SetVector<Instruction *> &slice) {
    for (Instruction *user : slice)
      if (auto *test = dyn_cast<ICmpInst>(user); test && test->isRelational())
        coverConstantBound(*test);
    SmallVector<Instruction *> users(slice.begin(), slice.end());
    partition(users, IsaPred<CmpInst>);
    for (Instruction *user : users) {
      if (!isa<PHINode, SelectInst, CmpInst, BinaryOperator, IntrinsicInst>(
              user) ||
          (isa<PHINode>(user) && loops.info.isLoopHeader(user->getParent())))
        continue;
      const Loop *loop = loops.info.getLoopFor(user->getParent());
      for (Use &operand : user->operands()) {
        const bool isBound =
            isa<PHINode, SelectInst>(user) && covers.contains({operand, loop});
        if (isCoverable(operand) &&
            (isa<Constant>(operand)
                 ? isBound
                 : !slice.contains(dyn_cast<Instruction>(operand))))
          operand = coverPromoted(
              operand, loop,
              isFlag(operand) && isa<PHINode, SelectInst>(user) && !isBound
                  ? 1
                  : carriedBitsOf(*user, slice));
      }
    }
  }

private:
  /// LLVM would turn `best <= 5` into `best < 6`, and 6 is not what is
  /// assigned.
  void coverConstantBound(ICmpInst &test) {
    const Loop *loop = loops.info.getLoopFor(test.getParent());
    for (Use &operand : test.operands()) {
      auto *bound = dyn_cast<ConstantInt>(operand);
      if (!bound || !isCoverable(bound))
        continue;
      auto *promotion =
          dyn_cast<CastInst>(test.getOperand(1 - operand.getOperandNo()));
      if (!isa_and_nonnull<SExtInst, ZExtInst>(promotion)) {
        operand = cover(bound, loop);
        continue;
      }
      IRBuilder<> builder(&test);
      Value *narrow = builder.CreateTrunc(bound, promotion->getSrcTy());
      if (builder.CreateCast(promotion->getOpcode(), narrow,
                             bound->getType()) == bound)
        operand = builder.CreateCast(promotion->getOpcode(),
                                     cover(narrow, loop), bound->getType());
    }
  }

  /// Extensions stay outside the cover down to the width of the carried value,
  /// so that LLVM can undo C's promotions.
  Value *coverPromoted(Value *value, const Loop *loop, unsigned carriedBits) {
    if (!isExtension(value) ||
        bitsOf(cast<CastInst>(value)->getOperand(0)) < carriedBits)
      return cover(value, loop);
    auto *extension = cast<CastInst>(value);
    auto *source = cast<Instruction>(
        coverPromoted(extension->getOperand(0), loop, carriedBits));
    return CastInst::Create(extension->getOpcode(), source, value->getType(),
                            "", std::next(source->getIterator()));
  }

  /// The cover lies inside the loop, so that the value does not look invariant.
  Value *cover(Value *value, const Loop *loop) {
    if (markerOf(value) == Marker::Opaque)
      return value;
    Value *&known = covers[{value, loop}];
    if (known)
      return known;
    BasicBlock::iterator place = loop->getHeader()->getFirstInsertionPt();
    if (auto *instruction = dyn_cast<Instruction>(value);
        instruction && loop->contains(instruction))
      place = instruction->getInsertionPointAfterDef().value_or(place);
    IRBuilder<> builder(place->getParent(), place);
    return known =
               createMarker(builder, Marker::Opaque, value->getType(), {value});
  }

  const Loops &loops;
  DenseMap<std::pair<Value *, const Loop *>, Value *> covers;
};

} // namespace

void shieldCarriedValues(Loops &loops) {
  Shield shield(loops);
  for (const Loop *loop : loops.outer->getLoopsInPreorder())
    if (findMarker(*loop->getHeader(), Marker::Parallel) &&
        findMarker(*loop->getHeader(), Marker::Counter)) {
      for (Instruction *instruction : sliceOf(*loop, loops))
        if (auto *result = dyn_cast<TruncInst>(instruction))
          narrowExtremum(*result);
      shield.protect(sliceOf(*loop, loops));
      for (PHINode &carried : loop->getHeader()->phis())
        shield.keepWidth(carried, loop);
    }
}

void unshield(Function &function, bool withConstants) {
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (markerOf(&instruction) == Marker::Opaque &&
        (withConstants || !isa<Constant>(instruction.getOperand(0)))) {
      instruction.replaceAllUsesWith(instruction.getOperand(0));
      instruction.eraseFromParent();
    }
}

} // namespace tornado::extract
