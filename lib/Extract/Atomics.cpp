// A loop with atomics runs only while the program has no other thread. Where
// the same code without them is a shared result, they are dropped, which gives
// the sequential order. The others become the two kinds that every device has:
// an operator on a word of 32 or 64 bits, and a compare-and-exchange of one.

#include "Steps.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;

namespace tornado::extract {
namespace {

using Kind = AtomicRMWInst::BinOp;

SmallVector<Instruction *> atomicsIn(Function &function) {
  SmallVector<Instruction *> found;
  for (Instruction &instruction : instructions(function))
    if (instruction.isAtomic())
      found.push_back(&instruction);
  return found;
}

void makePlain(Instruction *atomic) {
  if (auto *load = dyn_cast<LoadInst>(atomic))
    load->setAtomic(AtomicOrdering::NotAtomic);
  else if (auto *store = dyn_cast<StoreInst>(atomic))
    store->setAtomic(AtomicOrdering::NotAtomic);
  else if (auto *update = dyn_cast<AtomicRMWInst>(atomic))
    lowerAtomicRMWInst(update);
  else
    lowerAtomicCmpXchgInst(cast<AtomicCmpXchgInst>(atomic));
}

Kind kindOf(Instruction *atomic) {
  auto *update = dyn_cast<AtomicRMWInst>(atomic);
  const Kind kind = update ? update->getOperation() : Kind::BAD_BINOP;
  return kind == Kind::Sub ? Kind::Add : kind == Kind::FSub ? Kind::FAdd : kind;
}

/// Whether it decides no other atomic's work, and no loop's length.
bool onlyGivesPlaces(Instruction *counter, ArrayRef<Instruction *> atomics,
                     const Loops &loops) {
  SmallSetVector<User *, 16> users(from_range, counter->users());
  for (std::size_t next = 0; next < users.size(); ++next) {
    auto *user = cast<Instruction>(users[next]);
    if (user->isAtomic() || isa<PHINode>(user))
      return false;
    if (user->isTerminator() && (loops.info.getLoopFor(user->getParent())
                                     ->isLoopExiting(user->getParent()) ||
                                 any_of(atomics, [&](Instruction *other) {
                                   return loops.dominators.dominates(user,
                                                                     other);
                                 })))
      return false;
    users.insert_range(user->users());
  }
  return true;
}

bool areSharedResults(ArrayRef<Instruction *> atomics, const Loops &loops) {
  if (all_of(atomics, IsaPred<LoadInst>))
    return true;
  DenseMap<const Value *, Kind> kinds;
  return all_of(atomics, [&](Instruction *atomic) {
    const Kind kind = kindOf(atomic);
    Value *address = addressIn(*atomic);
    if (kinds.try_emplace(getUnderlyingObject(address), kind).first->second !=
        kind)
      return false;
    if (isa<StoreInst>(atomic))
      return loops.isInvariant(address) || isa<Constant>(atomic->getOperand(0));
    if (kind == Kind::BAD_BINOP || kind == Kind::Xchg || kind == Kind::Nand)
      return false;
    return atomic->use_empty() ||
           (kind == Kind::Add && loops.isInvariant(address) &&
            onlyGivesPlaces(atomic, atomics, loops));
  });
}

/// Only another iteration could end a loop that changes nothing and tries the
/// same again.
bool waits(Instruction *atomic, const Loops &loops) {
  const Loop *loop = loops.info.getLoopFor(atomic->getParent());
  const Kind kind = kindOf(atomic);
  return loop && loop != loops.outer && loop->getHeader()->phis().empty() &&
         !findMarker(*loop->getHeader(), Marker::Counter) &&
         loop->hasLoopInvariantOperands(atomic) &&
         (kind == Kind::Xchg || kind == Kind::Or ||
          isa<AtomicCmpXchgInst>(atomic) ||
          (isa<LoadInst>(atomic) &&
           all_of(loop->blocks(), [](BasicBlock *block) {
             return all_of(*block, [](Instruction &other) {
               return isa<LoadInst>(other) || !other.mayWriteToMemory();
             });
           })));
}

class Expander {
public:
  explicit Expander(Instruction *atomic)
      : atomic(atomic), builder(atomic), address(addressIn(*atomic)),
        type(isa<LoadInst>(atomic)
                 ? atomic->getType()
                 : atomic->getOperand(!isa<StoreInst>(atomic))->getType()),
        bits(
            builder.getIntNTy(atomic->getDataLayout().getTypeSizeInBits(type))),
        word(builder.getIntNTy(std::max(bits->getBitWidth(), 32U))),
        shift(ConstantInt::get(word, 0)) {
    if (bits == word)
      return;
    Value *excess = builder.CreateAnd(
        builder.CreatePtrToInt(address, builder.getInt64Ty()), 3);
    address = builder.CreatePtrAdd(address, builder.CreateNeg(excess));
    shift = builder.CreateShl(builder.CreateTrunc(excess, word), 3);
  }

  void run() {
    if (isa<AtomicCmpXchgInst>(atomic))
      return expandComparison();
    auto *update = dyn_cast<AtomicRMWInst>(atomic);
    Value *old = nullptr;
    if (isa<LoadInst>(atomic))
      old = elementIn(apply(Operator::Or, ConstantInt::get(word, 0)));
    else if (!update)
      exchange([&](Value *) { return atomic->getOperand(0); });
    else if (update->getOperation() == Kind::FAdd && bits == word &&
             atomic->getFunction()->hasFnAttribute(threadsAttr))
      old = apply(Operator::AddFloat, update->getValOperand());
    else if (const auto kind = nativeKind(); kind && type == word)
      old = apply(*kind, update->getOperation() == Kind::Sub
                             ? builder.CreateNeg(update->getValOperand())
                             : update->getValOperand());
    else
      old = exchange([&](Value *seen) {
        return buildAtomicRMWValue(update->getOperation(), builder, seen,
                                   update->getValOperand());
      });
    if (old)
      atomic->replaceAllUsesWith(old);
    atomic->eraseFromParent();
  }

private:
  std::optional<Operator> nativeKind() const {
    switch (kindOf(atomic)) {
    case Kind::Add:
      return Operator::Add;
    case Kind::And:
      return Operator::And;
    case Kind::Or:
      return Operator::Or;
    case Kind::Xor:
      return Operator::Xor;
    case Kind::Min:
      return Operator::MinSigned;
    case Kind::Max:
      return Operator::MaxSigned;
    case Kind::UMin:
      return Operator::MinUnsigned;
    case Kind::UMax:
      return Operator::MaxUnsigned;
    default:
      return std::nullopt;
    }
  }

  Value *apply(Operator kind, Value *operand) {
    return createMarker(
        builder, Marker::Atomic, operand->getType(),
        {address, operand, builder.getInt32(static_cast<unsigned>(kind))});
  }

  Value *toBits(Value *value) {
    return builder.CreateBitOrPointerCast(value, bits);
  }

  Value *elementIn(Value *whole) {
    if (bits != word)
      whole = builder.CreateTrunc(builder.CreateLShr(whole, shift), bits);
    return builder.CreateBitOrPointerCast(whole, type);
  }

  /// Replaces the element by what `next` makes of it, and gives the old one.
  Value *exchange(function_ref<Value *(Value *)> next) {
    BasicBlock *before = atomic->getParent(),
               *loop = before->splitBasicBlock(atomic),
               *after = loop->splitBasicBlock(atomic);
    loop->getTerminator()->eraseFromParent();
    builder.SetInsertPoint(loop);
    PHINode *seen = builder.CreatePHI(word, 2);
    Value *old = elementIn(seen);
    Value *flipped = builder.CreateZExt(
        builder.CreateXor(toBits(old), toBits(next(old))), word);
    Value *found = createMarker(
        builder, Marker::Exchange, word,
        {address, seen,
         builder.CreateXor(seen, builder.CreateShl(flipped, shift))});
    builder.CreateCondBr(builder.CreateICmpEQ(found, seen), after, loop);
    seen->addIncoming(ConstantInt::get(word, 0), before);
    seen->addIncoming(found, loop);
    builder.SetInsertPoint(atomic);
    return old;
  }

  void expandComparison() {
    Value *expected = atomic->getOperand(1), *wanted = atomic->getOperand(2);
    Value *old =
        bits == word
            ? elementIn(
                  createMarker(builder, Marker::Exchange, word,
                               {address, toBits(expected), toBits(wanted)}))
            : exchange([&](Value *seen) {
                return builder.CreateSelect(
                    builder.CreateICmpEQ(seen, expected), wanted, seen);
              });
    const std::array parts{old, builder.CreateICmpEQ(old, expected)};
    for (User *user : make_early_inc_range(atomic->users()))
      if (auto *part = dyn_cast<ExtractValueInst>(user)) {
        part->replaceAllUsesWith(parts[part->getIndices()[0]]);
        part->eraseFromParent();
      }
    if (atomic->use_empty())
      atomic->eraseFromParent();
  }

  Instruction *atomic;
  IRBuilder<> builder;
  Value *address;
  Type *type;
  IntegerType *bits, *word;
  Value *shift;
};

} // namespace

bool dropAtomics(Loops &loops) {
  Function &function = *loops.outer->getHeader()->getParent();
  SmallVector<Instruction *> shared;
  const bool hasThreads = function.hasFnAttribute(threadsAttr);
  bool changed = false;
  for (Instruction *atomic : atomicsIn(function)) {
    // That of a static local variable, which is refused.
    if (!isa<FenceInst>(atomic) &&
        addressIn(*atomic)->getName().starts_with("_ZGV"))
      return false;
    if (isa<FenceInst>(atomic)) {
      if (!hasThreads)
        atomic->eraseFromParent();
    } else if (const Value *object = getUnderlyingObject(addressIn(*atomic));
               isa<AllocaInst>(object) && !isLocalBlock(object)) {
      makePlain(atomic);
      changed = true;
    } else {
      shared.push_back(atomic);
      function.addFnAttr(atomicAttr);
    }
  }
  if (shared.empty() || hasThreads || !areSharedResults(shared, loops))
    return changed;
  for_each(shared, makePlain);
  return true;
}

LogicalResult expandAtomics(Loops &loops, mlir::Location loop) {
  const auto atomics = atomicsIn(*loops.outer->getHeader()->getParent());
  for (Instruction *atomic : atomics) {
    const bool isWait = waits(atomic, loops);
    if (!isWait && hasOneOrigin(addressIn(*atomic), loops))
      continue;
    const mlir::Location at =
        toLocation(loop.getContext(), atomic->getDebugLoc());
    mlir::InFlightDiagnostic error = mlir::emitError(
        at, isWait ? "an iteration of a parallel loop cannot wait for another"
                   : "an atomic operation in a parallel loop cannot choose "
                     "between arrays");
    error.attachNote(loop) << "in this parallel loop";
    error.attachNote(at)
        << (isWait ? "update the data itself atomically, in place of a lock"
                   : "give each array an operation of its own");
    return failure();
  }
  for (Instruction *atomic : atomics)
    Expander(atomic).run();
  return success();
}

} // namespace tornado::extract
