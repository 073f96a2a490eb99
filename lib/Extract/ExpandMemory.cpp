// memcpy, memmove and memset as loads and stores, so that the access analysis
// sees them as it sees any other access.

#include "Steps.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace tornado::extract {
namespace {

constexpr std::uint64_t maxUnrolledWords = 16;
/// A struct at a fixed place may be a reduction, with a value for each word.
constexpr std::uint64_t maxCarriedWords = 64;

class MemoryExpander {
public:
  explicit MemoryExpander(MemIntrinsic &call)
      : call(call), copy(dyn_cast<MemTransferInst>(&call)), builder(&call) {
    width =
        std::min<std::uint64_t>(8, call.getDestAlign().valueOrOne().value());
    if (copy)
      width = std::min(width, copy->getSourceAlign().valueOrOne().value());
    const unsigned zeros =
        computeKnownBits(call.getLength(), call.getDataLayout())
            .countMinTrailingZeros();
    width = std::min(width, std::uint64_t{1} << std::min(zeros, 3U));
    word = builder.getIntNTy(width * 8);
  }

  void run() {
    Value *count = builder.CreateLShr(
        builder.CreateZExt(call.getLength(), builder.getInt64Ty()),
        Log2_64(width));
    auto *fixed = dyn_cast<ConstantInt>(count);
    const bool mayBeCarried =
        copy && all_of(ArrayRef{copy->getRawSource(), copy->getRawDest()},
                       [](const Value *pointer) {
                         return isa<Argument, GlobalVariable, AllocaInst>(
                             pointer->stripInBoundsConstantOffsets());
                       });
    if (fixed && fixed->getZExtValue() <=
                     (mayBeCarried ? maxCarriedWords : maxUnrolledWords))
      unroll(fixed->getZExtValue());
    else
      loop(count);
    call.eraseFromParent();
  }

private:
  Value *read(Value *index) {
    if (copy)
      return builder.CreateAlignedLoad(
          word, builder.CreateGEP(word, copy->getRawSource(), index),
          Align(width), call.isVolatile());
    return builder.CreateMul(
        builder.CreateZExt(cast<MemSetInst>(call).getValue(), word),
        builder.getInt(APInt::getSplat(width * 8, APInt(8, 1))));
  }

  void write(Value *value, Value *index) {
    builder.CreateAlignedStore(
        value, builder.CreateGEP(word, call.getRawDest(), index), Align(width),
        call.isVolatile());
  }

  /// Reads everything first, in case the two overlap.
  void unroll(std::uint64_t count) {
    SmallVector<Value *> values;
    for (std::uint64_t index = 0; index < count; ++index)
      values.push_back(read(builder.getInt64(index)));
    for (auto [index, value] : enumerate(values))
      write(value, builder.getInt64(index));
  }

  void loop(Value *count) {
    if (!isa<MemMoveInst>(call))
      return loopBefore(&call, count, /*backward=*/false);
    Instruction *up = nullptr, *down = nullptr;
    SplitBlockAndInsertIfThenElse(
        builder.CreateICmpULE(call.getRawDest(), copy->getRawSource()),
        call.getIterator(), &up, &down);
    loopBefore(up, count, /*backward=*/false);
    loopBefore(down, count, /*backward=*/true);
  }

  void loopBefore(Instruction *next, Value *count, bool backward) {
    BasicBlock *before = next->getParent();
    BasicBlock *after = before->splitBasicBlock(next);
    BasicBlock *header =
        BasicBlock::Create(call.getContext(), "", before->getParent());
    BasicBlock *body =
        BasicBlock::Create(call.getContext(), "", before->getParent());
    before->getTerminator()->setSuccessor(0, header);
    builder.SetInsertPoint(header);
    PHINode *done = builder.CreatePHI(builder.getInt64Ty(), 2);
    builder.CreateCondBr(builder.CreateICmpULT(done, count), body, after);
    builder.SetInsertPoint(body);
    Value *more = builder.CreateAdd(done, builder.getInt64(1));
    Value *index = backward ? builder.CreateSub(count, more) : done;
    write(read(index), index);
    builder.CreateBr(header);
    done->addIncoming(builder.getInt64(0), before);
    done->addIncoming(more, body);
  }

  MemIntrinsic &call;
  MemTransferInst *copy;
  IRBuilder<> builder;
  std::uint64_t width = 1;
  Type *word = nullptr;
};

bool isLocal(const Value *pointer) {
  return isa<AllocaInst>(getUnderlyingObject(pointer));
}

} // namespace

bool expandMemoryIntrinsics(Function &function, bool all) {
  SmallVector<MemIntrinsic *> calls;
  for (Instruction &instruction : instructions(function)) {
    auto *call = dyn_cast<MemIntrinsic>(&instruction);
    auto *copy = dyn_cast<MemTransferInst>(&instruction);
    if (call && (all || !(isLocal(call->getRawDest()) ||
                          (copy && isLocal(copy->getRawSource())))))
      calls.push_back(call);
  }
  for (MemIntrinsic *call : calls) {
    if (auto *fill = dyn_cast<MemSetInst>(call);
        fill && isa<UndefValue>(fill->getValue()))
      call->eraseFromParent();
    else
      MemoryExpander(*call).run();
  }
  return !calls.empty();
}

} // namespace tornado::extract
