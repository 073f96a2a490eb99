// A struct that a loop carries, such as a pair of sums, reaches it in disguise
// when operators copy it. These steps give each member a value of its own.

#include "Steps.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/InstSimplifyFolder.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

#include <map>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tornado::extract {
namespace {

unsigned bitsOf(Type *type) { return type->getPrimitiveSizeInBits(); }

class Unpacker {
public:
  explicit Unpacker(const Instruction &any)
      : builder(any.getContext(), InstSimplifyFolder(any.getDataLayout())) {}

  /// Takes a member from where it was computed, not from the struct that it
  /// was then put into, which would tie it to the other members.
  bool bypass(TruncInst &member) {
    Value *whole = member.getOperand(0), *shifted = nullptr;
    std::uint64_t start = 0;
    if (match(whole, m_LShr(m_Value(shifted), m_ConstantInt(start))))
      whole = shifted;
    if (!match(whole, m_Or(m_Value(), m_Value())) || member.use_empty() ||
        start + bitsOf(member.getType()) > bitsOf(whole->getType()))
      return false;
    builder.SetInsertPoint(&member);
    member.replaceAllUsesWith(extract(whole, start, member.getType()));
    return true;
  }

protected:
  /// The bits of a value from `start` on, without the code that packed them.
  Value *extract(Value *value, unsigned start, Type *type) {
    if (PHINode *part = parts.lookup({value, start}))
      return builder.CreateBitCast(part, type);
    const unsigned bits = bitsOf(type);
    if (!type->isIntegerTy())
      return builder.CreateBitCast(
          extract(value, start, builder.getIntNTy(bits)), type);
    Value *a = nullptr, *b = nullptr;
    std::uint64_t shift = 0;
    if (bits < bitsOf(value->getType()) && ++steps < maxSteps) {
      if (match(value, m_BitwiseLogic(m_Value(a), m_Value(b))))
        return builder.CreateBinOp(cast<BinaryOperator>(value)->getOpcode(),
                                   extract(a, start, type),
                                   extract(b, start, type));
      if (match(value, m_Shl(m_Value(a), m_ConstantInt(shift))) &&
          (start >= shift || start + bits <= shift))
        return start >= shift ? extract(a, start - shift, type)
                              : Constant::getNullValue(type);
      if (match(value, m_ZExt(m_Value(a))))
        return start < bitsOf(a->getType()) ? extract(a, start, type)
                                            : Constant::getNullValue(type);
    }
    return builder.CreateZExtOrTrunc(builder.CreateLShr(value, start), type);
  }

  IRBuilder<InstSimplifyFolder> builder;
  DenseMap<std::pair<Value *, unsigned>, PHINode *> parts;

private:
  /// A hash's shifts and xors have exponentially many paths.
  static constexpr unsigned maxSteps = 4096;
  unsigned steps = 0;
};

/// A struct is copied, and passed by value, as integers of up to 8 bytes.
///
///   p = phi; a = trunc(p); b = trunc(p >> 32)   ==>   a = phi; b = phi
class PackedValue : Unpacker {
public:
  PackedValue(PHINode &carried, const Loop &loop) : Unpacker(carried) {
    merges.insert(&carried);
    for (std::size_t next = 0; next < merges.size() && isSplittable; ++next)
      for (User *user : merges[next]->users())
        if (auto *merge = dyn_cast<PHINode>(user))
          merges.insert(merge);
        else if (loop.contains(cast<Instruction>(user)))
          addUse(*cast<Instruction>(user), 0);
    isSplittable &= fields.size() > 1 ||
                    (fields.size() == 1 &&
                     (fields.begin()->second->isFloatingPointTy() ||
                      findMarker(*carried.getParent(), Marker::Parallel)));
    // The other bits of a bool's byte are no field.
    isSplittable &= !carried.getType()->isIntegerTy(8) || fields.size() > 1;
    // Padding is carried as fields too.
    unsigned end = 0;
    auto padTo = [&](unsigned start) {
      isSplittable &= end <= start;
      if (end < start)
        fields[end] = builder.getIntNTy(start - end);
    };
    for (const auto &[start, type] : decltype(fields)(fields)) {
      padTo(start);
      end = start + bitsOf(type);
    }
    padTo(bitsOf(carried.getType()));
  }

  void split() {
    for (PHINode *merge : merges)
      for (const auto &[start, type] : fields)
        parts[{merge, start}] =
            PHINode::Create(type, 2, merge->getName(), merge->getIterator());
    for (PHINode *merge : merges)
      for (const auto &[start, type] : fields)
        for (auto [value, block] :
             zip(merge->incoming_values(), merge->blocks())) {
          builder.SetInsertPoint(block->getTerminator());
          parts[{merge, start}]->addIncoming(extract(value, start, type),
                                             block);
        }
    for (const auto &[use, start] : uses) {
      builder.SetInsertPoint(use);
      Value *source = use->getOperand(0);
      use->replaceAllUsesWith(
          extract(start ? cast<User>(source)->getOperand(0) : source, start,
                  use->getType()));
    }
    for (PHINode *merge : merges) {
      builder.SetInsertPoint(merge->getParent()->getFirstInsertionPt());
      Value *whole = Constant::getNullValue(merge->getType());
      for (const auto &[start, type] : fields)
        whole = builder.CreateOr(
            whole, builder.CreateShl(
                       builder.CreateZExt(builder.CreateBitCast(
                                              parts[{merge, start}],
                                              builder.getIntNTy(bitsOf(type))),
                                          merge->getType()),
                       start));
      merge->replaceAllUsesWith(whole);
      merge->eraseFromParent();
    }
  }

  bool isSplittable = true;

private:
  /// `isAltered` says that some fields have been replaced on the way here.
  void addUse(Instruction &use, unsigned start, bool isAltered = false) {
    std::uint64_t shift = 0;
    const bool alters = match(&use, m_And(m_Value(), m_ConstantInt())) ||
                        (isAltered && use.getOpcode() == Instruction::Or);
    if (start == 0 &&
        (alters || match(&use, m_LShr(m_Value(), m_ConstantInt(shift))))) {
      if (followed.insert(&use).second)
        for (User *user : use.users())
          addUse(*cast<Instruction>(user), shift, isAltered || alters);
      return;
    }
    if (!isa<TruncInst>(use) &&
        !(isa<BitCastInst>(use) && use.getType()->isFloatingPointTy())) {
      isSplittable &= isAltered;
      return;
    }
    Type *type = use.getType();
    if (auto *real =
            use.hasOneUse() ? dyn_cast<BitCastInst>(use.user_back()) : nullptr)
      type = real->getType();
    isSplittable &= fields.try_emplace(start, type).first->second == type;
    uses.emplace_back(&use, start);
  }

  SetVector<PHINode *> merges;
  SmallPtrSet<Instruction *, 8> followed;
  /// By their lowest bit.
  std::map<unsigned, Type *> fields;
  SmallVector<std::pair<Instruction *, unsigned>> uses;
};

/// The local variables that an annotated loop copies its carried values into.
SmallPtrSet<const Value *, 4> findCopies(const Loops &loops) {
  SetVector<Value *> copied;
  for (const Loop *loop : loops.outer->getLoopsInPreorder())
    if (findMarker(*loop->getHeader(), Marker::Parallel))
      copied.insert_range(make_pointer_range(loop->getHeader()->phis()));
  SmallPtrSet<const Value *, 4> copies;
  for (std::size_t next = 0; next < copied.size(); ++next)
    for (User *user : copied[next]->users())
      if (isa<CastInst, PHINode>(user) ||
          match(user, m_CombineOr(m_Or(m_Value(), m_Value()),
                                  m_Shl(m_Value(), m_Constant()))))
        copied.insert(user);
      else if (auto *store = dyn_cast<StoreInst>(user);
               store && store->getValueOperand() == copied[next])
        if (const Value *local = getUnderlyingObject(store->getOperand(1), 0);
            isa<AllocaInst>(local))
          copies.insert(local);
  return copies;
}

/// Whether a load may read a member of an object that the iteration then
/// replaces.
bool precedesAssignment(const Instruction &load, const Value *object,
                        const Loops &loops) {
  bool isAssigned = false;
  for (BasicBlock *block : loops.outer->blocks())
    for (Instruction &instruction : *block) {
      auto *store = dyn_cast<StoreInst>(&instruction);
      if (!store ||
          getUnderlyingObject(store->getPointerOperand(), 0) != object)
        continue;
      if (!loops.isInvariant(store->getPointerOperand()) ||
          loops.dominators.dominates(store, &load))
        return false;
      isAssigned = true;
    }
  return isAssigned;
}

/// Gives a counted loop a counter that LLVM understands, and asks to unroll it.
void requestUnrolling(Loop &loop, CallInst &counter) {
  BasicBlock *header = loop.getHeader();
  IRBuilder<> builder(&header->front());
  PHINode *index = builder.CreatePHI(counter.getType(), 2);
  builder.SetInsertPoint(loop.getLoopLatch()->getTerminator());
  index->addIncoming(builder.getInt64(0), loop.getLoopPreheader());
  index->addIncoming(builder.CreateAdd(index, builder.getInt64(1)),
                     loop.getLoopLatch());
  CallInst *test = findMarker(*header, Marker::More);
  builder.SetInsertPoint(test);
  test->replaceAllUsesWith(
      builder.CreateICmpULT(index, counter.getArgOperand(0)));
  test->eraseFromParent();
  counter.replaceAllUsesWith(index);
  counter.eraseFromParent();
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : make_early_inc_range(*block))
      if (markerOf(&instruction) == Marker::Narrow) {
        builder.SetInsertPoint(&instruction);
        instruction.replaceAllUsesWith(builder.CreateTrunc(
            instruction.getOperand(0), instruction.getType()));
        instruction.eraseFromParent();
      }
  addStringMetadataToLoop(&loop, "llvm.loop.unroll.full");
}

} // namespace

bool splitPackedValues(Loops &loops) {
  for (BasicBlock *block : loops.outer->blocks())
    for (PHINode &merge : block->phis()) {
      if (!merge.getType()->isIntegerTy())
        continue;
      if (PackedValue packed(merge, *loops.outer); packed.isSplittable) {
        packed.split();
        return true;
      }
    }
  SetVector<Instruction *> slice;
  for (const Loop *loop : loops.outer->getLoopsInPreorder())
    if (findMarker(*loop->getHeader(), Marker::Parallel))
      slice.insert_range(make_pointer_range(loop->getHeader()->phis()));
  for (std::size_t next = 0; next < slice.size(); ++next)
    for (User *user : slice[next]->users())
      slice.insert(cast<Instruction>(user));
  bool changed = false;
  for (Instruction *instruction : slice)
    if (auto *member = dyn_cast<TruncInst>(instruction))
      changed |= Unpacker(*member).bypass(*member);
  return changed;
}

bool requestUnrollingOverCopies(Loops &loops) {
  constexpr std::uint64_t maxMembers = 64;
  const auto copies = findCopies(loops);
  bool changed = false;
  for (Loop *loop : loops.outer->getLoopsInPreorder()) {
    CallInst *counter = findMarker(*loop->getHeader(), Marker::Counter);
    auto indexesCopy = [&](Instruction &instruction) {
      const Value *pointer = getLoadStorePointerOperand(&instruction);
      if (!pointer || loop->isLoopInvariant(pointer))
        return false;
      const Value *object = getUnderlyingObject(pointer, 0);
      return copies.contains(object) ||
             precedesAssignment(instruction, object, loops);
    };
    if (!counter || findMarker(*loop->getHeader(), Marker::Parallel) ||
        !match(counter->getArgOperand(0),
               m_SpecificInt_ICMP(CmpInst::ICMP_ULE, APInt(64, maxMembers))) ||
        none_of(loop->blocks(),
                [&](BasicBlock *block) { return any_of(*block, indexesCopy); }))
      continue;
    requestUnrolling(*loop, *counter);
    changed = true;
  }
  return changed;
}

} // namespace tornado::extract
